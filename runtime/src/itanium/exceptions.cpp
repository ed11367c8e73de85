// Exceptions and std::terminate() in libstdc++ and libc++.
#include "../exceptions.h"

#include "../guard.h"
#include "../lasting.h"

#include <cstdlib>
#include <cxxabi.h>
#include <exception>

namespace livecpp {
namespace detail {

// Under a name of ours, because the C++ libraries' headers disagree on its declaration.
ExceptionState* exception_globals() LIVECPP_NAMED("__cxa_get_globals");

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

ExceptionState exception_state() { return *exception_globals(); }

void restore_exception_state(ExceptionState state) { *exception_globals() = state; }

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

} // namespace detail
} // namespace livecpp
