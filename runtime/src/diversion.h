// Regains control at the moment a function under way returns, by replacing its return address.
#ifndef LIVECPP_DIVERSION_H
#define LIVECPP_DIVERSION_H

#include "machine.h"

namespace livecpp {
namespace detail {

/// That return will raise SIGTRAP. False if `slot` is null.
bool divert(uintptr_t* slot);

/// Puts the return address back, as any walk of the stack needs.
void cancel_diversion();

/// If the diverted return has just happened, sends the thread on to where it was going.
void complete_diversion(Registers& registers);

/// For when the diverted frame is gone.
void forget_diversion();

} // namespace detail
} // namespace livecpp

#endif
