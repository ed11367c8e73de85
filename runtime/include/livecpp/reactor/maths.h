// Functions of numbers. Each takes scalars and vectors alike.
#ifndef LIVECPP_REACTOR_MATHS_H
#define LIVECPP_REACTOR_MATHS_H

#include "operators.h"

namespace livecpp {
namespace reactor {

// If either is NaN, or both are zero, these two give the second.
LIVECPP_REACTOR_BINARY(Min, WhenNumber, detail::least)
LIVECPP_REACTOR_BINARY(Max, WhenNumber, detail::most)

template <typename X, typename Low, typename High, typename T = detail::Of<X>>
RValue<T> Clamp(const X& x, const Low& low, const High& high) {
    return Min(Max(x, low), high);
}

template <typename X, typename T = detail::Of<X>, detail::WhenInteger<T> = 0> RValue<T> Abs(const X& x) {
    return RValue<T>(detail::compute(detail::type_of<T>(), {"$a < 0 ? -$a : $a", nullptr}, x.value()));
}

#define LIVECPP_REACTOR_LIBM(name, c_name, is_exact)                                                         \
    template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0> RValue<T> name(const X& x) {  \
        return RValue<T>(detail::call_libm(c_name, is_exact, x.value()));                                    \
    }
LIVECPP_REACTOR_LIBM(Abs, "fabs", true)
LIVECPP_REACTOR_LIBM(Sqrt, "sqrt", true)
LIVECPP_REACTOR_LIBM(Floor, "floor", true)
LIVECPP_REACTOR_LIBM(Ceil, "ceil", true)
LIVECPP_REACTOR_LIBM(Trunc, "trunc", true)
LIVECPP_REACTOR_LIBM(Round, "nearbyint", true)
LIVECPP_REACTOR_LIBM(Sin, "sin", false)
LIVECPP_REACTOR_LIBM(Cos, "cos", false)
LIVECPP_REACTOR_LIBM(Tan, "tan", false)
LIVECPP_REACTOR_LIBM(Asin, "asin", false)
LIVECPP_REACTOR_LIBM(Acos, "acos", false)
LIVECPP_REACTOR_LIBM(Atan, "atan", false)
LIVECPP_REACTOR_LIBM(Sinh, "sinh", false)
LIVECPP_REACTOR_LIBM(Cosh, "cosh", false)
LIVECPP_REACTOR_LIBM(Tanh, "tanh", false)
LIVECPP_REACTOR_LIBM(Exp, "exp", false)
LIVECPP_REACTOR_LIBM(Exp2, "exp2", false)
LIVECPP_REACTOR_LIBM(Log, "log", false)
LIVECPP_REACTOR_LIBM(Log2, "log2", false)
#undef LIVECPP_REACTOR_LIBM

namespace detail {
/// For these operands libm tells a signalling NaN from a quiet one, and compilers differ in which they make.
inline Value power(const Value& a, const Value& b) {
    return compute(a.type, {"$a == 1 || $b == 0 ? 1 : $c", nullptr}, a, b, call_libm("pow", false, a, b));
}
inline Value angle(const Value& a, const Value& b) { return call_libm("atan2", false, a, b); }
} // namespace detail

LIVECPP_REACTOR_BINARY(Pow, WhenReal, detail::power)
LIVECPP_REACTOR_BINARY(Atan2, WhenReal, detail::angle)

template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0> RValue<T> Frac(const X& x) {
    return x - Floor(x);
}
template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0> RValue<T> Rcp(const X& x) {
    return 1 / x;
}
template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0> RValue<T> RcpSqrt(const X& x) {
    return 1 / Sqrt(x);
}
template <typename X, typename T = Number<int32_t, detail::type_of<detail::Of<X>>().lanes>>
RValue<T> RoundInt(const X& x) {
    return RValue<T>(detail::convert(detail::type_of<T>(), Round(x).value()));
}

template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0>
RValue<detail::Mask<T>> IsNan(const X& x) {
    return x != x; // NOLINT(misc-redundant-expression)
}
template <typename X, typename T = detail::Of<X>, detail::WhenReal<T> = 0>
RValue<detail::Mask<T>> IsInf(const X& x) {
    return Abs(x) > (detail::type_of<T>().bits == 32 ? 3.4028234663852886e38 : 1.7976931348623157e308);
}

// Where either side is NaN, these are false, and those with a U are true.
LIVECPP_REACTOR_COMPARISON(CmpEQ, "$a == $b")
LIVECPP_REACTOR_COMPARISON(CmpNEQ, "($a < $b) | ($a > $b)")
LIVECPP_REACTOR_COMPARISON(CmpLT, "$a < $b")
LIVECPP_REACTOR_COMPARISON(CmpLE, "$a <= $b")
LIVECPP_REACTOR_COMPARISON(CmpGT, "$a > $b")
LIVECPP_REACTOR_COMPARISON(CmpGE, "$a >= $b")
LIVECPP_REACTOR_COMPARISON(CmpNLT, "$a >= $b")
LIVECPP_REACTOR_COMPARISON(CmpNLE, "$a > $b")
LIVECPP_REACTOR_COMPARISON(CmpUEQ, "(($a < $b) | ($a > $b)) == 0")
LIVECPP_REACTOR_COMPARISON(CmpUNEQ, "$a != $b")
LIVECPP_REACTOR_COMPARISON(CmpULT, "($a >= $b) == 0")
LIVECPP_REACTOR_COMPARISON(CmpULE, "($a > $b) == 0")
LIVECPP_REACTOR_COMPARISON(CmpUGT, "($a <= $b) == 0")
LIVECPP_REACTOR_COMPARISON(CmpUGE, "($a < $b) == 0")

namespace detail {

/// Works in lanes of twice the width.
struct Widened {
    const char* pattern;
    bool saturates;
    Value operator()(const Value& a, const Value& b) const {
        const Type wide = a.type.with(saturates ? Kind::sint : a.type.kind, 2 * a.type.bits);
        const Value first = cast(wide, a);
        const Value result = Plain{pattern}(first, cast(wide, b));
        return saturates ? saturate(a.type, result) : cast(a.type, result);
    }
};
template <typename T> using WhenNarrow = When < type_of<T>().is_integer() && type_of<T>().bits<64>;

} // namespace detail

LIVECPP_REACTOR_BINARY(AddSat, WhenNarrow, detail::Widened{"$a + $b", true})
LIVECPP_REACTOR_BINARY(SubSat, WhenNarrow, detail::Widened{"$a - $b", true})
LIVECPP_REACTOR_BINARY(MulHigh, WhenNarrow, detail::Widened{"($a * $b) >> (($W + 1) / 2)", false})

#undef LIVECPP_REACTOR_BINARY
#undef LIVECPP_REACTOR_COMPARISON

} // namespace reactor
} // namespace livecpp

#endif
