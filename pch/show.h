// Prints the value of an expression typed at the prompt: `(void)(Show(), (EXPRESSION));`.
//
// A comma accepts a void expression too, for which the built-in operator does nothing.
#pragma once

#include <iosfwd>
#include <type_traits>

#include "scaffolding.h"
#include "show/forms.h"

namespace livecpp {
namespace detail {

struct Show {};

// The prompt reads the name of the value's type from this function's symbol. In a batch, the call tells
// whose value it is, so it must outlast the optimiser.
template <class T> struct Shown {
#ifdef LIVECPP_BY_MSVC
    static void mark() {}
#else
    LIVECPP_USED LIVECPP_REPLACEABLE static void mark() { __asm__(""); }
#endif
};

// `std::cout << 1` yields a stream, which nobody wants to see.
template <class T> static inline void show(T&, const volatile std::ios_base*) {}

template <class T> static inline void show(T& value, const volatile void*) {
    Shown<typename std::remove_const<T>::type>::mark();
    values::report(values::erase(value));
}

template <class T> static inline void show(T& function, ...) {
    Shown<T>::mark();
    T* const pointer = function;
    values::report(values::erase(pointer));
}

// By value: a volatile bit-field, or a constant with no definition, binds to no reference.
template <class T> static inline values::If<values::IsNumber<T>::value> operator,(Show, T value) {
    Shown<T>::mark();
    values::report({&value, &values::At<const T>::format});
}

// Const where possible: a field of a packed struct binds to no other reference.
template <class T> static inline values::If<!values::IsNumber<T>::value> operator,(Show, const T& value) {
    // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): the conversion picks the overload.
    detail::show(value, __builtin_addressof(value));
}

template <class T> static inline values::If<values::IsMutableOnlyRange<T>::value> operator,(Show, T&& range) {
    detail::show(range, __builtin_addressof(range));
}

// Writes the label, the value and a newline to stdout.
template <class T> static inline void print_variable(const char* label, const T& value) {
    values::print(label, values::erase(value));
}

} // namespace detail
} // namespace livecpp
