// Stand-ins for exit and its kin. Outside a submission they pass the call on.
// WRAPPED in cli/host/mod.rs lists those that plugins reach under a new name.
#include "exits.h"

#include "../guard.h"
#include "../platform.h"

#include <livecpp/livecpp.h>

#include <cstdlib>
#include <dlfcn.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

// Defined in the executable, this also serves the host's functions that a submission calls.
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void interposed_exit(int status) LIVECPP_NAMED("exit");

void abandon_if_guarded(const char* function, int status, void* caller) {
    if (is_guarded())
        abandon_as_fault(caller, "%s(%d) was called", function, status);
}

void interposed_exit(int status) {
    abandon_if_guarded("exit", status, __builtin_return_address(0));
    reinterpret_cast<decltype(&interposed_exit)>(dlsym(RTLD_NEXT, "exit"))(status);
    __builtin_unreachable();
}

extern "C" LIVECPP_EXPORT void livecpp_exit_at_once(int status) {
    abandon_if_guarded("_exit", status, __builtin_return_address(0));
    _exit(status);
}

} // namespace detail
} // namespace livecpp
