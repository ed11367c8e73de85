// Stand-ins for exit, assert, terminate and AddressSanitizer's reports. Outside a submission they pass the
// call on. WRAPPED in cli/host/mod.rs lists those that plugins reach under a new name.
#include "exits.h"

#include "../guard.h"
#include "../lasting.h"

#include <livecpp/livecpp.h>

#include <cstdlib>
#include <cxxabi.h>
#include <dlfcn.h>
#include <exception>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): null unless the host has AddressSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void __asan_describe_address(void* address);
extern "C" __attribute__((weak, visibility("default"))) void
__asan_report_error(void* pc, void* frame, void* stack, void* address, int is_write, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

namespace livecpp {
namespace detail {

// Defined in the executable, these two also serve the host's functions that a submission calls.
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void interposed_exit(int status) __asm__("exit");
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void
interposed_assert(const char* condition, const char* file, unsigned line,
                  const char* function) __asm__("__assert_fail");

namespace {

std::terminate_handler host_terminate = nullptr;

struct Unhandled {
    std::string description;
};

void abandon_if_guarded(const char* function, int status, void* caller) {
    if (is_guarded())
        abandon_as_fault(caller, "%s(%d) was called", function, status);
}

void describe_unhandled(const char* type, const char* what) {
    char* name = abi::__cxa_demangle(type, nullptr, nullptr, nullptr);
    lasting<Unhandled>().description =
        std::string(" because of ") + (name ? name : type) + (what ? ": " : "") + (what ? what : "");
    std::free(name);
}

[[noreturn]] void on_terminate() {
    if (!is_guarded()) {
        host_terminate();
        std::abort();
    }
    lasting<Unhandled>().description.clear();
    if (std::current_exception())
        call_catching([] { std::rethrow_exception(std::current_exception()); }, describe_unhandled);
    abandon_as_fault(__builtin_return_address(0), "std::terminate() was called%s",
                     lasting<Unhandled>().description.c_str());
}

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

void borrow_terminate() {
    // Read first: another thread may need it the moment ours is installed.
    if (std::get_terminate() != on_terminate)
        host_terminate = std::get_terminate();
    std::set_terminate(on_terminate);
}

void return_terminate() {
    if (std::get_terminate() == on_terminate) // else one was installed meanwhile, and stays
        std::set_terminate(host_terminate);
}

void interposed_exit(int status) {
    abandon_if_guarded("exit", status, __builtin_return_address(0));
    reinterpret_cast<decltype(&interposed_exit)>(dlsym(RTLD_NEXT, "exit"))(status);
    __builtin_unreachable();
}

void interposed_assert(const char* condition, const char* file, unsigned line, const char* function) {
    if (is_guarded())
        abandon_as_fault(__builtin_return_address(0), "assertion `%s` failed", condition);
    const auto original = reinterpret_cast<decltype(&interposed_assert)>(dlsym(RTLD_NEXT, "__assert_fail"));
    original(condition, file, line, function);
    __builtin_unreachable();
}

extern "C" LIVECPP_EXPORT void livecpp_exit_at_once(int status) {
    abandon_if_guarded("_exit", status, __builtin_return_address(0));
    _exit(status);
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
