// Stand-ins for assert and exit. cli/binary/mach/rewrite.rs sends plugins to them.
#include "../posix/exits.h"

#include "../guard.h"
#include "../platform.h"

#include <livecpp/livecpp.h>

#include <cstdlib>
#include <dlfcn.h>

namespace livecpp {
namespace detail {

// Defined in the executable, this serves the host's functions that a submission calls.
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void
interposed_assert(const char* function, const char* file, int line, const char* condition)
    LIVECPP_NAMED("__assert_rtn");

void interposed_assert(const char* function, const char* file, int line, const char* condition) {
    if (is_guarded())
        abandon_as_fault(__builtin_return_address(0), "assertion `%s` failed", condition);
    const auto original = reinterpret_cast<decltype(&interposed_assert)>(dlsym(RTLD_NEXT, "__assert_rtn"));
    original(function, file, line, condition);
    __builtin_unreachable();
}

extern "C" LIVECPP_EXPORT void livecpp_assert(const char* function, const char* file, int line,
                                              const char* condition) {
    interposed_assert(function, file, line, condition);
}

extern "C" LIVECPP_EXPORT void livecpp_exit(int status) {
    abandon_if_guarded("exit", status, __builtin_return_address(0));
    std::exit(status);
}

// Only macOS 15 and later have the function, and only there can a plugin call it.
extern "C" LIVECPP_EXPORT void livecpp_quick_exit(int status) {
    abandon_if_guarded("quick_exit", status, __builtin_return_address(0));
    reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "quick_exit"))(status);
}

} // namespace detail
} // namespace livecpp
