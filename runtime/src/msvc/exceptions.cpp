// Exceptions in Microsoft's C++ library.
#include "../exceptions.h"

#include "../guard.h"

#include <exception>

namespace livecpp {
namespace detail {

/// The library lists each catch block that is running, in a record on the stack.
struct Handler {
    void* object;
    Handler* outer;
};

// NOLINTBEGIN(bugprone-reserved-identifier): vcruntime exports these.
extern "C" void** __current_exception();
extern "C" int* __processing_throw();
extern "C" Handler* _CreateFrameInfo(Handler* handler, void* object);
extern "C" void _FindAndUnlinkFrame(Handler* handler);
// NOLINTEND(bugprone-reserved-identifier)

namespace {

std::terminate_handler host_terminate = nullptr;
/// The host's innermost, if it polls in a catch block.
Handler* host_handler = nullptr;

void on_terminate() {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "std::terminate() was called");
    if (host_terminate)
        host_terminate();
}

} // namespace

ExceptionState exception_state() {
    Handler probe = {};
    host_handler = _CreateFrameInfo(&probe, nullptr)->outer;
    _FindAndUnlinkFrame(&probe);
    return {*__current_exception(), static_cast<unsigned>(*__processing_throw())};
}

void restore_exception_state(ExceptionState state) {
    // Taking a record off the list makes its outer one the first.
    Handler last = {};
    _CreateFrameInfo(&last, nullptr)->outer = host_handler;
    _FindAndUnlinkFrame(&last);
    *__current_exception() = state.caught;
    *__processing_throw() = static_cast<int>(state.uncaught);
}

// Each thread has its own handler, and these run on the guarded one.
void borrow_terminate() { host_terminate = std::set_terminate(on_terminate); }

void return_terminate() {
    if (std::get_terminate() == on_terminate) // else one was installed meanwhile, and stays
        std::set_terminate(host_terminate);
}

} // namespace detail
} // namespace livecpp
