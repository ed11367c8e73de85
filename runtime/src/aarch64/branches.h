// Carries out, on saved registers, the instructions whose effect depends on where they lie.
#ifndef LIVECPP_AARCH64_BRANCHES_H
#define LIVECPP_AARCH64_BRANCHES_H

#include "registers.h"

namespace livecpp {
namespace detail {

/// False for an instruction that does the same at any address.
bool depends_on_place(uint32_t instruction);

/// For one that does, at `state.pc`. False, with nothing changed, for a rare kind.
bool simulate(uint32_t instruction, State& state);

} // namespace detail
} // namespace livecpp

#endif
