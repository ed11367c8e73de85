// Stand-ins for assert, quick_exit and AddressSanitizer's reports. Outside a submission they pass the call
// on.
#include "../posix/exits.h"

#include "../guard.h"

#include <livecpp/livecpp.h>

#include <cstdlib>
#include <dlfcn.h>

// NOLINTBEGIN(bugprone-reserved-identifier): null unless the host has AddressSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void __asan_describe_address(void* address);
extern "C" __attribute__((weak, visibility("default"))) void
__asan_report_error(void* pc, void* frame, void* stack, void* address, int is_write, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

namespace livecpp {
namespace detail {

// Defined in the executable, this also serves the host's functions that a submission calls.
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void
interposed_assert(const char* condition, const char* file, unsigned line,
                  const char* function) __asm__("__assert_fail");

namespace {

// The sanitizer's own report would end the process, and keeps a lock if it is abandoned.
void report_bad_access(void* address, bool is_write, void* caller) {
    if (!is_guarded()) {
        void* frame = __builtin_frame_address(0);
        return __asan_report_error(caller, frame, frame, address, is_write ? 1 : 0, 1);
    }
    __asan_describe_address(address);
    abandon_as_fault(caller, "AddressSanitizer stopped a bad %s at address %p", is_write ? "write" : "read",
                     address);
}

} // namespace

void interposed_assert(const char* condition, const char* file, unsigned line, const char* function) {
    if (is_guarded())
        abandon_as_fault(__builtin_return_address(0), "assertion `%s` failed", condition);
    const auto original = reinterpret_cast<decltype(&interposed_assert)>(dlsym(RTLD_NEXT, "__assert_fail"));
    original(condition, file, line, function);
    __builtin_unreachable();
}

extern "C" LIVECPP_EXPORT void livecpp_quick_exit(int status) {
    abandon_if_guarded("quick_exit", status, __builtin_return_address(0));
    std::quick_exit(status);
}

extern "C" LIVECPP_EXPORT void livecpp_bad_read(void* address) {
    report_bad_access(address, false, __builtin_return_address(0));
}

extern "C" LIVECPP_EXPORT void livecpp_bad_write(void* address) {
    report_bad_access(address, true, __builtin_return_address(0));
}

} // namespace detail
} // namespace livecpp
