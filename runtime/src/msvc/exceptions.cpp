// Exceptions and function statics in Microsoft's C++ library.
#include "../exceptions.h"

#include "../statics.h"

namespace livecpp {
namespace detail {

// NOLINTBEGIN(bugprone-reserved-identifier): vcruntime exports these.
extern "C" void** __current_exception();
extern "C" int* __processing_throw();
// NOLINTEND(bugprone-reserved-identifier)

ExceptionState exception_state() {
    return {*__current_exception(), static_cast<unsigned>(*__processing_throw())};
}

void restore_exception_state(ExceptionState state) {
    *__current_exception() = state.caught;
    *__processing_throw() = static_cast<int>(state.uncaught);
}

// std::terminate() calls abort(), which the guard takes as a fault.
void borrow_terminate() {}
void return_terminate() {}

// Each module guards its own statics, out of the runtime's sight.
void abort_static_initialisers() {}

} // namespace detail
} // namespace livecpp
