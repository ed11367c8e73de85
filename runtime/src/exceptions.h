// What the guard needs from the C++ library's handling of exceptions.
#ifndef LIVECPP_EXCEPTIONS_H
#define LIVECPP_EXCEPTIONS_H

namespace livecpp {
namespace detail {

/// The exceptions that a thread is handling.
struct ExceptionState {
    void* caught;
    unsigned uncaught;
};

ExceptionState exception_state();
/// For a thread that has jumped out of its handlers.
void restore_exception_state(ExceptionState state);

/// Between these two, std::terminate() on the guarded thread is a fault.
void borrow_terminate();
void return_terminate();

} // namespace detail
} // namespace livecpp

#endif
