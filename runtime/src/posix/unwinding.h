// The two frames that are written in assembly, and what the unwinder does with them.
#ifndef LIVECPP_POSIX_UNWINDING_H
#define LIVECPP_POSIX_UNWINDING_H

#include <cstdint>
#include <unwind.h>

namespace livecpp {
namespace detail {

extern "C" {
/// Calls function(argument). Its frame is the floor of every backtrace.
void livecpp_enter(void (*function)(void*), void* argument);
/// Where the function returns to in livecpp_enter.
void livecpp_entered();
/// Raises SIGTRAP when it is returned to.
void livecpp_diversion();

// The unwinder calls these personality routines when an exception reaches either of the frames above.
#define LIVECPP_PERSONALITY(name)                                                                            \
    __attribute__((visibility("hidden"), used)) _Unwind_Reason_Code name(                                    \
        int, _Unwind_Action actions, uint64_t, _Unwind_Exception* exception, _Unwind_Context*)
LIVECPP_PERSONALITY(livecpp_enter_personality);
LIVECPP_PERSONALITY(livecpp_diversion_personality);
}

/// For the fault handler: ends a walk that a corrupt stack has made fault. Returns if there is none.
void abandon_walk();

} // namespace detail
} // namespace livecpp

#endif
