// Stand-ins for exit and terminate. Outside a submission they pass the call on.
// WRAPPED in cli/host/mod.rs lists those that plugins reach under a new name.
#include "exits.h"

#include "../guard.h"
#include "../lasting.h"
#include "../platform.h"

#include <livecpp/livecpp.h>

#include <cstdlib>
#include <cxxabi.h>
#include <dlfcn.h>
#include <exception>
#include <unistd.h>

namespace livecpp {
namespace detail {

// Defined in the executable, this also serves the host's functions that a submission calls.
[[noreturn]] LIVECPP_EXPORT __attribute__((weak)) void interposed_exit(int status) LIVECPP_NAMED("exit");

namespace {

std::terminate_handler host_terminate = nullptr;

struct Unhandled {
    std::string description;
};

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

} // namespace

void abandon_if_guarded(const char* function, int status, void* caller) {
    if (is_guarded())
        abandon_as_fault(caller, "%s(%d) was called", function, status);
}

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

extern "C" LIVECPP_EXPORT void livecpp_exit_at_once(int status) {
    abandon_if_guarded("_exit", status, __builtin_return_address(0));
    _exit(status);
}

} // namespace detail
} // namespace livecpp
