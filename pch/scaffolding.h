// What the source that livecpp generates for a submission relies on.
#pragma once

#include <type_traits>

#include "dialect.h"

#if LIVECPP_STANDARD >= 201402L
// Defines a function whose result type is deduced, and is the same type in every plugin.
#define LIVECPP_FUNCTION(name) inline auto name()
#define LIVECPP_DEDUCED_LINKAGE extern "C++"
#else
// C++11 deduces only a lambda's result. Such a type is private to its file, and so is a variable of
// that type unless it has C linkage.
#define LIVECPP_FUNCTION(name) static auto name = []
#define LIVECPP_DEDUCED_LINKAGE extern "C"
#endif

// Callers of an inline function that can be redefined must not depend on its body.
#ifdef __clang__
#define LIVECPP_REPLACEABLE __attribute__((noinline))
#define LIVECPP_UNOPTIMISED __attribute__((optnone))
#define LIVECPP_END_OF_UNOPTIMISED
#elif defined(LIVECPP_BY_MSVC) // which never optimises a plugin
#define LIVECPP_REPLACEABLE
#define LIVECPP_UNOPTIMISED
#define LIVECPP_END_OF_UNOPTIMISED
#else
#define LIVECPP_REPLACEABLE __attribute__((noipa))
#define LIVECPP_UNOPTIMISED __attribute__((optimize("O0")))
// The last such attribute decides for the whole file whether string literals can be shared.
#define LIVECPP_END_OF_UNOPTIMISED __attribute__((optimize("O2"))) void livecpp_optimised();
#endif

// The same for an ordinary function, where there is no -fsemantic-interposition. macOS never optimises.
#if (defined(__ELF__) && !defined(__clang__)) || defined(__APPLE__)
#define LIVECPP_INTERPOSABLE
#elif defined(__clang__)
#define LIVECPP_INTERPOSABLE __attribute__((weak))
#else
#define LIVECPP_INTERPOSABLE LIVECPP_REPLACEABLE
#endif

// The same for one of a function's versions for different processors, on which clang allows no such
// attribute.
#ifdef __clang__
#define LIVECPP_MULTIVERSIONED
#else
#define LIVECPP_MULTIVERSIONED LIVECPP_INTERPOSABLE
#endif

// LIVECPP_EMITTED makes the compiler emit an inline function that nothing calls, and LIVECPP_FACT a private
// one.
#ifdef LIVECPP_BY_MSVC
#define LIVECPP_USED
#define LIVECPP_EMITTED __declspec(dllexport)
#define LIVECPP_FACT
#else
#define LIVECPP_USED __attribute__((used))
#define LIVECPP_EMITTED LIVECPP_USED
#define LIVECPP_FACT LIVECPP_USED static
#endif

// GCC refuses an `extern` of a local type unless it has C linkage, and then its symbol must be spelled out.
#if defined(_MSC_VER) && LIVECPP_STANDARD >= 201402L
#define LIVECPP_LOCAL_TYPE_LINKAGE extern "C++"
#define LIVECPP_LABEL(symbol)
#else
#define LIVECPP_LOCAL_TYPE_LINKAGE extern "C"
#define LIVECPP_LABEL(symbol) __asm__(symbol)
#endif

// These go on a prototype: inside an `extern "C"` definition, GCC calls the wrong version of a function.
#define LIVECPP_ENTRY extern "C" LIVECPP_HIDDEN
#define LIVECPP_STEP extern "C"

// clang initialises inline variables before the others, but among themselves in order.
#if defined(__clang__) && LIVECPP_STANDARD >= 201703L
#define LIVECPP_IN_ORDER LIVECPP_USED inline
#else
#define LIVECPP_IN_ORDER
#endif

// Goes before an expression in a loop. Each round then reads and writes memory as it would with no optimiser.
#ifdef __OPTIMIZE__
#define LIVECPP_ROUND (void)::livecpp::detail::each_round(),
#else
#define LIVECPP_ROUND
#endif

// The text that the arguments expand to.
#define LIVECPP_EXPANSION(...) LIVECPP_TEXT(__VA_ARGS__)
#define LIVECPP_TEXT(...) #__VA_ARGS__

namespace livecpp {
namespace detail {

// The compiler answers a question by putting a type and a number in the name of a symbol.
template <class T, unsigned long Number> struct Fact {};

template <class T> struct Type {
    using type = T;
};

template <class T> T&& any();

#ifdef __OPTIMIZE__
__attribute__((always_inline)) inline bool barrier() {
    __asm__ __volatile__("" ::: "memory");
    return true;
}

__attribute__((always_inline)) constexpr bool each_round() {
    return __builtin_is_constant_evaluated() || barrier();
}
#endif

// A const number or enumerator can be a constant without being constexpr. For any other type this is void,
// which no template argument can have.
template <class T>
using Number = typename std::conditional<std::is_const<T>::value &&
                                             (std::is_integral<T>::value || std::is_enum<T>::value),
                                         typename std::remove_cv<T>::type, void>::type;

// Has the members of both classes. It is never made.
template <class First, class Second, bool = __is_final(First) || __is_union(First)>
struct Both : First, Second {};
template <class First, class Second> struct Both<First, Second, true> : Second {};

// Copying an array by `auto` would copy a pointer to it; copying this copies its elements.
template <class Array> struct LIVECPP_MAY_ALIAS Whole {
    Array elements;
};

template <class Array> const Whole<Array>& whole(const Array& array) {
    return reinterpret_cast<const Whole<Array>&>(array);
}

// `(whole(), value)` is the same for an array, and leaves any other value as it is.
struct IfArray {};
inline IfArray whole() { return IfArray(); }

template <class T, decltype(sizeof 0) Size> const Whole<T[Size]>& operator,(IfArray, const T (&array)[Size]) {
    return whole(array);
}

template <class T> constexpr T& elements(T& value) { return value; }
template <class Array> constexpr Array& elements(Whole<Array>& copy) { return copy.elements; }
template <class Array> constexpr const Array& elements(const Whole<Array>& copy) { return copy.elements; }

} // namespace detail
} // namespace livecpp
