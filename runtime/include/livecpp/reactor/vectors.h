// Moving lanes within and between vectors.
#ifndef LIVECPP_REACTOR_VECTORS_H
#define LIVECPP_REACTOR_VECTORS_H

#include "operators.h"

namespace livecpp {
namespace reactor {
namespace detail {

template <typename T> using Scalar = When<(type_of<T>().lanes > 1), Number<typename Traits<T>::Lane, 1>>;
template <typename T> using WhenFour = When<type_of<T>().lanes == 4>;

LIVECPP_RECORDS Value checked_lane(const Value& vector, int lane) {
    if (lane >= 0 && lane < vector.type.lanes)
        return lane_of(vector, lane);
    Recorder::current().refuse("Extract or Insert names a lane that the vector lacks; lanes count from 0");
    return lane_of(vector, 0);
}

LIVECPP_RECORDS unsigned checked_select(unsigned select, unsigned digits) {
    if ((select & ~digits) != 0)
        Recorder::current().refuse(
            "Swizzle and Shuffle take a hexadecimal digit for each lane, as in 0x0123");
    return select;
}

struct Interleave {
    int half;
    Value operator()(const Value& a, const Value& b) const {
        Value parts[16];
        for (int lane = 0; lane < a.type.lanes; ++lane)
            parts[lane] = lane_of(lane % 2 == 0 ? a : b, (half * a.type.lanes + lane) / 2);
        return join(a.type, parts);
    }
};

template <typename T, bool IsSigned>
using Packed = When<type_of<T>().kind == Kind::sint && (type_of<T>().bits > 8) && (type_of<T>().lanes > 1),
                    Number<Integer<type_of<T>().bits / 16, IsSigned>, 2 * type_of<T>().lanes>>;

LIVECPP_RECORDS Value pack(Type type, const Value& a, const Value& b) {
    const Value low = saturate(a.type.with(type.kind, type.bits), a);
    return concatenate(type, low, saturate(low.type, b));
}

LIVECPP_RECORDS Value sign_mask(const Value& vector) {
    const Value signs = reinterpret(vector.type.with(Kind::sint, vector.type.bits), vector);
    Value mask = constant(type_of<Int>(), 0);
    for (int lane = vector.type.lanes - 1; lane >= 0; --lane)
        mask = compute(mask.type, {"$a << 1 | ($b < 0)", nullptr}, mask, lane_of(signs, lane));
    return mask;
}

} // namespace detail

template <typename X, typename S = detail::Scalar<detail::Of<X>>>
RValue<S> Extract(const X& vector, int lane) {
    return RValue<S>(detail::copy(detail::checked_lane(vector.value(), lane)));
}

template <typename X, typename E, typename T = detail::Of<X>, typename S = detail::Scalar<T>>
RValue<T> Insert(const X& vector, const E& element, int lane) {
    const detail::Value changed = detail::copy(vector.value());
    detail::assign(detail::checked_lane(changed, lane), detail::Source<S, E>::get(element));
    return RValue<T>(changed);
}

/// 0x0123 changes nothing, and 0x3210 reverses.
template <typename X, typename T = detail::Of<X>, detail::WhenFour<T> = 0>
RValue<T> Swizzle(const X& vector, unsigned select) {
    const detail::Value value = vector.value();
    return RValue<T>(detail::shuffle(value, value, detail::checked_select(select, 0x3333)));
}

/// The lanes of `b` are 4 to 7.
template <typename A, typename B, typename T = detail::Common<A, B>, detail::WhenFour<T> = 0>
RValue<T> Shuffle(const A& a, const B& b, unsigned select) {
    const detail::Value first = detail::value_as<T>(a);
    return RValue<T>(detail::shuffle(first, detail::value_as<T>(b), detail::checked_select(select, 0x7777)));
}

template <typename A, typename B, typename T = detail::Common<A, B>, typename = detail::Scalar<T>>
RValue<T> UnpackLow(const A& a, const B& b) {
    return detail::apply<T>(detail::Interleave{0}, a, b);
}
template <typename A, typename B, typename T = detail::Common<A, B>, typename = detail::Scalar<T>>
RValue<T> UnpackHigh(const A& a, const B& b) {
    return detail::apply<T>(detail::Interleave{1}, a, b);
}

/// The lanes of `a` and then of `b`, saturated to half their width.
template <typename A, typename B, typename T = detail::Common<A, B>, typename P = detail::Packed<T, true>>
RValue<P> PackSigned(const A& a, const B& b) {
    const detail::Value first = detail::value_as<T>(a);
    return RValue<P>(detail::pack(detail::type_of<P>(), first, detail::value_as<T>(b)));
}
template <typename A, typename B, typename T = detail::Common<A, B>, typename P = detail::Packed<T, false>>
RValue<P> PackUnsigned(const A& a, const B& b) {
    const detail::Value first = detail::value_as<T>(a);
    return RValue<P>(detail::pack(detail::type_of<P>(), first, detail::value_as<T>(b)));
}

/// Bit N is the top bit of lane N.
template <typename X, typename = detail::Scalar<detail::Of<X>>> RValue<Int> SignMask(const X& vector) {
    return RValue<Int>(detail::sign_mask(vector.value()));
}

} // namespace reactor
} // namespace livecpp

#endif
