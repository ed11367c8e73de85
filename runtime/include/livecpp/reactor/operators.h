// C++'s operators on numbers. Both sides have one type, which is the result's: nothing is promoted.
#ifndef LIVECPP_REACTOR_OPERATORS_H
#define LIVECPP_REACTOR_OPERATORS_H

#include "numbers.h"

namespace livecpp {
namespace reactor {
namespace detail {

template <typename T> using WhenNumber = When<type_of<T>().is_number()>;
template <typename T> using WhenInteger = When<type_of<T>().is_integer()>;
template <typename T> using WhenReal = When<type_of<T>().kind == Kind::real>;
template <typename T> using WhenBits = When<type_of<T>().is_integer() || type_of<T>() == bool_type>;
template <typename T> using WhenScalar = When<type_of<T>().lanes == 1>;

/// What a comparison of two T gives.
template <typename T> struct MaskOf {
    using Found = Bool;
};
template <typename L, int N> struct MaskOf<Number<L, N>> {
    using Found = Either<N == 1, Bool, Number<Integer<sizeof(L), std::is_signed<L>::value>, N>>;
};
template <typename T> using Mask = typename MaskOf<T>::Found;

/// Records `a` first, so that every compiler of the host writes the same text.
template <typename T, typename A, typename B, typename Operation>
RValue<T> apply(Operation operation, const A& a, const B& b) {
    const Value first = value_as<T>(a);
    return RValue<T>(operation(first, value_as<T>(b)));
}

struct Plain {
    const char* pattern;
    Value operator()(const Value& a, const Value& b) const {
        return compute(a.type, {pattern, pattern}, a, b);
    }
};

template <typename T, typename A, typename B>
RValue<Mask<T>> test(const char* pattern, const A& a, const B& b) {
    const Value first = value_as<T>(a);
    return RValue<Mask<T>>(compare(pattern, first, value_as<T>(b)));
}

LIVECPP_RECORDS Value divide(const Value& a, const Value& b) {
    if (a.type.kind == Kind::real)
        return Plain{"$a / $b"}(a, b);
    const bool is_signed = a.type.kind == Kind::sint;
    return compute(a.type,
                   {is_signed ? "$b == 0 ? 0 : $b == -1 ? -$a : $a / $b" : "$b == 0 ? 0 : $a / $b", nullptr},
                   a, copy(b));
}

LIVECPP_RECORDS Value remainder(const Value& a, const Value& b) {
    if (a.type.kind == Kind::real)
        return call_libm("fmod", false, a, b);
    const bool is_signed = a.type.kind == Kind::sint;
    return compute(a.type,
                   {is_signed ? "$b == 0 ? $a : $b == -1 ? 0 : $a % $b" : "$b == 0 ? $a : $a % $b", nullptr},
                   a, copy(b));
}

/// A shift's count is any integer scalar, or a vector like the one shifted.
template <typename T, typename X, typename = decltype(distance(std::declval<X>()))>
Value shift_count(const X& x) {
    return convert(type_of<T>(), distance(x));
}
template <typename T, typename X, When<std::is_same<T, Of<X>>::value && (type_of<T>().lanes > 1)> = 0>
Value shift_count(const X& x) {
    return x.value();
}

template <typename X, When<is_whole<X>()> = 0> Value truth(X x) { return value_as<Bool>(x); }
template <typename X, WhenScalar<Of<X>> = 0> Value truth(const X& x) { return convert(bool_type, x.value()); }

} // namespace detail

#define LIVECPP_REACTOR_BINARY(name, when, ...)                                                              \
    template <typename A, typename B, typename T = detail::Common<A, B>, detail::when<T> = 0>                \
    RValue<T> name(const A& a, const B& b) {                                                                 \
        return detail::apply<T>(__VA_ARGS__, a, b);                                                          \
    }
LIVECPP_REACTOR_BINARY(operator+, WhenNumber, detail::Plain{"$a + $b"})
LIVECPP_REACTOR_BINARY(operator-, WhenNumber, detail::Plain{"$a - $b"})
LIVECPP_REACTOR_BINARY(operator*, WhenNumber, detail::Plain{"$a * $b"})
LIVECPP_REACTOR_BINARY(operator/, WhenNumber, detail::divide)
LIVECPP_REACTOR_BINARY(operator%, WhenNumber, detail::remainder)
LIVECPP_REACTOR_BINARY(operator&, WhenBits, detail::Plain{"$a & $b"})
LIVECPP_REACTOR_BINARY(operator|, WhenBits, detail::Plain{"$a | $b"})
LIVECPP_REACTOR_BINARY(operator^, WhenBits, detail::Plain{"$a ^ $b"})

#define LIVECPP_REACTOR_SHIFT(symbol)                                                                        \
    template <typename A, typename B, typename T = detail::Of<A>, detail::WhenInteger<T> = 0,                \
              typename = decltype(detail::shift_count<T>(std::declval<B>()))>                                \
    RValue<T> operator symbol(const A & a, const B & b) {                                                    \
        const detail::Value shifted = a.value();                                                             \
        return RValue<T>(detail::Plain{"$a " #symbol " ($b & $W)"}(shifted, detail::shift_count<T>(b)));     \
    }
LIVECPP_REACTOR_SHIFT(<<)
LIVECPP_REACTOR_SHIFT(>>)

#define LIVECPP_REACTOR_COMPARISON(name, pattern)                                                            \
    template <typename A, typename B, typename T = detail::Common<A, B>>                                     \
    RValue<detail::Mask<T>> name(const A& a, const B& b) {                                                   \
        return detail::test<T>(pattern, a, b);                                                               \
    }
LIVECPP_REACTOR_COMPARISON(operator==, "$a == $b")
LIVECPP_REACTOR_COMPARISON(operator!=, "$a != $b")
LIVECPP_REACTOR_COMPARISON(operator<, "$a < $b")
LIVECPP_REACTOR_COMPARISON(operator<=, "$a <= $b")
LIVECPP_REACTOR_COMPARISON(operator>, "$a > $b")
LIVECPP_REACTOR_COMPARISON(operator>=, "$a >= $b")

// C++ has recorded both sides before it calls these, so they cannot skip the second.
#define LIVECPP_REACTOR_LOGICAL(symbol, pattern)                                                             \
    template <typename A, typename B, typename = decltype(detail::truth(std::declval<A>())),                 \
              typename = decltype(detail::truth(std::declval<B>())),                                         \
              detail::When<std::is_class<A>::value || std::is_class<B>::value> = 0>                          \
    RValue<Bool> operator symbol(const A & a, const B & b) {                                                 \
        const detail::Value first = detail::truth(a);                                                        \
        return RValue<Bool>(detail::Plain{pattern}(first, detail::truth(b)));                                \
    }
LIVECPP_REACTOR_LOGICAL(&&, "$a & $b")
LIVECPP_REACTOR_LOGICAL(||, "$a | $b")

template <typename X, detail::WhenScalar<detail::Of<X>> = 0> RValue<Bool> operator!(const X& x) {
    return RValue<Bool>(detail::compute(detail::bool_type, {"$a == 0", nullptr}, x.value()));
}
template <typename X, typename T = detail::Of<X>, detail::WhenNumber<T> = 0> RValue<T> operator+(const X& x) {
    return x;
}
// tcc negates a float by subtraction, which loses the sign of zero.
template <typename X, typename T = detail::Of<X>, detail::WhenNumber<T> = 0> RValue<T> operator-(const X& x) {
    return RValue<T>(detail::compute(detail::type_of<T>(), {"$a * -1", "-$a"}, x.value()));
}
template <typename X, typename T = detail::Of<X>, detail::WhenInteger<T> = 0>
RValue<T> operator~(const X& x) {
    return RValue<T>(detail::compute(detail::type_of<T>(), {"~$a", "~$a"}, x.value()));
}

#define LIVECPP_REACTOR_COMPOUND(symbol)                                                                     \
    template <typename A, typename B, typename = detail::Of<A>>                                              \
    auto operator symbol##=(A&& a, const B& b)->decltype(a = a symbol b, A(static_cast<A&&>(a))) {           \
        a = a symbol b;                                                                                      \
        return static_cast<A&&>(a);                                                                          \
    }
LIVECPP_REACTOR_COMPOUND(+)
LIVECPP_REACTOR_COMPOUND(-)
LIVECPP_REACTOR_COMPOUND(*)
LIVECPP_REACTOR_COMPOUND(/)
LIVECPP_REACTOR_COMPOUND(%)
LIVECPP_REACTOR_COMPOUND(&)
LIVECPP_REACTOR_COMPOUND(|)
LIVECPP_REACTOR_COMPOUND(^)
LIVECPP_REACTOR_COMPOUND(<<)
LIVECPP_REACTOR_COMPOUND(>>)

#define LIVECPP_REACTOR_STEP(symbol, compound)                                                               \
    template <typename A, typename = detail::Of<A>> A operator symbol(A&& a) {                               \
        a compound 1;                                                                                        \
        return static_cast<A&&>(a);                                                                          \
    }                                                                                                        \
    template <typename A, typename T = detail::Of<A>> RValue<T> operator symbol(A && a, int) {               \
        const RValue<T> before = a;                                                                          \
        a compound 1;                                                                                        \
        return before;                                                                                       \
    }
LIVECPP_REACTOR_STEP(++, +=)
LIVECPP_REACTOR_STEP(--, -=)

#undef LIVECPP_REACTOR_SHIFT
#undef LIVECPP_REACTOR_LOGICAL
#undef LIVECPP_REACTOR_COMPOUND
#undef LIVECPP_REACTOR_STEP

} // namespace reactor
} // namespace livecpp

#endif
