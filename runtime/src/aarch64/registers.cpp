// What the guard needs from AArch64, whatever the system.
#include "registers.h"

#include "../machine.h"
#include "../posix/unwinding.h"

namespace livecpp {
namespace detail {

uintptr_t Registers::pc() const { return state_in(context).pc; }

uintptr_t Registers::sp() const { return state_in(context).sp; }

void Registers::jump_to(uintptr_t address) { state_in(context).pc = unsigned_address(address); }

void Registers::undo_call() { jump_to(state_in(context).x[link_register] - instruction_size); }

bool Registers::is_at_diversion() const { return pc() == diversion_address(); }

uintptr_t diversion_address() { return reinterpret_cast<uintptr_t>(livecpp_diversion); }

} // namespace detail
} // namespace livecpp
