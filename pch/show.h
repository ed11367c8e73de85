// Prints the value of an expression typed at the prompt.
#pragma once

#include <cstddef>
#include <type_traits>

namespace livecpp {
namespace detail {

struct Show {};

// The prompt reads the name of the value's type from this function's symbol.
template <class T> struct Shown {
    __attribute__((used)) static void mark() {}
};

void report_address(const volatile void* address);
void print_address(const char* label, const volatile void* address);

template <class T> void operator,(Show, const T& value) {
    Shown<T>::mark();
    report_address((const volatile void*)__builtin_addressof(value));
}

template <class T> void print_variable(const char* label, const T& value) {
    print_address(label, (const volatile void*)__builtin_addressof(value));
}

} // namespace detail
} // namespace livecpp
