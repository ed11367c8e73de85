// Counts an aggregate's fields by trying initialisers.
//
// A structured binding that does not fit is a hard error, so every doubt ends in `unknown_count`.
#pragma once

#include <tuple>

#include "printer.h"
#include "shapes.h"

namespace livecpp {
namespace values {
inline namespace own LIVECPP_PER_PLUGIN {

constexpr bool starts_with(const char* text, const char* start) {
    return *start == '\0' || (*text == *start && starts_with(text + 1, start + 1));
}

// Halves the text, because the depth of recursion is limited.
constexpr bool mentions_unnamed(const char* text, std::size_t size) {
    return size > 1 ? mentions_unnamed(text, size / 2) || mentions_unnamed(text + size / 2, size - size / 2)
                    : starts_with(text, "<unnamed") || starts_with(text, "(anonymous struct") ||
                          starts_with(text, "(anonymous union");
}

template <class T> constexpr bool is_unnamed() {
    return mentions_unnamed(LIVECPP_FUNCTION_NAME, sizeof LIVECPP_FUNCTION_NAME);
}

// A base or an anonymous member takes an initialiser as a field does, but cannot be bound.
template <class Part, class Whole, bool = __is_class(Part) || __is_union(Part)>
struct IsField : std::true_type {};
template <class Part, class Whole>
struct IsField<Part, Whole, true> : Bool<!__is_base_of(Part, Whole) && !is_unnamed<Part>()> {};

// These stand in for values and are never called, but clang instantiates the constexpr constructors that take
// them.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-internal"
#endif
// The conversions are const so that they lose to a constructor that takes anything, and do not tie with it.
struct AnyValue {
    template <class T> operator T() const&&;
};
struct AnyObject {
    template <class T, class = If<std::is_class<T>::value>> operator T() const&&;
};
struct Anything {
    template <class T> operator T() const&&;
    template <class T> operator T&() const&;
};
template <class Whole> class AnyField {
    // Were it absent or deleted, the part's first member would be initialised instead.
    template <class T, If<!IsField<T, Whole>::value, long> = 0> operator T() const&&;

public:
    template <class T, If<IsField<T, Whole>::value, int> = 0> operator T() const&&;
    template <class T> operator T&() const&;
};
#pragma GCC diagnostic pop

template <class T, std::size_t> using Each = T;
template <class T, std::size_t... I> Types<Each<T, I>...> repeat(Indices<I...>);
template <class T, std::size_t N> using Fields = decltype(repeat<AnyField<T>>(typename CountTo<N>::type()));

// Whether `T{Before..., Braces times {}, After...}` is valid.
template <class T, class Before, std::size_t Braces, class After = Types<>, class = void>
struct Takes : std::false_type {};
template <class T, class Before, std::size_t Braces, class After>
struct Takes<T, Before, Braces, After, decltype(Shape<Braces>::template initialise<T>(Before(), After()))>
    : std::true_type {};

// Whether `T{Before..., {AnyObject}, After...}` is valid.
template <class T, class Before, class After, class = void> struct TakesBraced : std::false_type {};
template <class T, class... Before, class... After>
struct TakesBraced<T, Types<Before...>, Types<After...>,
                   decltype(void(T{Before()..., {AnyObject()}, After()...}))> : std::true_type {};

template <std::size_t N> using Count = std::integral_constant<std::size_t, N>;
using Unknown = Count<unknown_count>;

// Each `{}` fills one field, even an array, but only a field that needs no argument.
template <class T, std::size_t N = 0, bool HasMore = Takes<T, Types<>, N + 1>::value>
struct CountWithBraces : Choose<Takes<T, Types<>, N>::value && !Takes<T, Types<>, N, Types<Anything>>::value,
                                Count<N>, Unknown> {};
template <class T, std::size_t N>
struct CountWithBraces<T, N, true>
    : Choose<Takes<T, Types<>, N, Fields<T, 1>>::value, CountWithBraces<T, N + 1>, Unknown> {};
template <class T> struct CountWithBraces<T, max_fields, true> : Unknown {};

// Braces around the start of an array would fill all of it, and leave values over. Only a reference refuses a
// value.
template <class T, class Before, class After>
using IsNoArray = Bool<Takes<T, Before, 1, After>::value || TakesBraced<T, Before, After>::value ||
                       !Takes<T, Before, 0, typename After::template Prepend<AnyValue>>::value>;

template <class T, std::size_t N, std::size_t I = 0>
struct CountIfNoArray
    : Choose<IsNoArray<T, Fields<T, I>, Fields<T, N - I - 1>>::value, CountIfNoArray<T, N, I + 1>, Unknown> {
};
template <class T, std::size_t N> struct CountIfNoArray<T, N, N> : Count<N> {};

// A value fills any field, even a reference, but only one element of an array.
template <class T, std::size_t N = 1>
struct CountWithValues
    : Choose<Takes<T, Fields<T, N>, 0>::value && !Takes<T, Fields<T, N>, 0, Types<Anything>>::value &&
                 !Takes<T, Fields<T, N>, 1>::value,
             CountIfNoArray<T, N>, CountWithValues<T, N + 1>> {};
template <class T> struct CountWithValues<T, max_fields + 1> : Unknown {};

template <class T>
struct CountEitherWay
    : Choose<CountWithBraces<T>::value != unknown_count, CountWithBraces<T>, CountWithValues<T>> {};

// A binding follows tuple_size, where there is one, and not the fields.
template <class T, class = void> struct IsTupleLike : std::false_type {};
template <class T> struct IsTupleLike<T, decltype(void(sizeof(std::tuple_size<T>)))> : std::true_type {};

// T is complete.
template <class T>
struct FieldCount : Choose<!can_bind || !__is_aggregate(T) || __is_union(T) || std::is_volatile<T>::value ||
                               IsTupleLike<T>::value,
                           Unknown, Choose<__is_empty(T), Count<0>, CountEitherWay<T>>> {};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
