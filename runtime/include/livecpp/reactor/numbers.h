// Variables that hold a number or a vector: one template, and its names.
#ifndef LIVECPP_REACTOR_NUMBERS_H
#define LIVECPP_REACTOR_NUMBERS_H

#include "lanes.h"

namespace livecpp {
namespace reactor {
namespace detail {

/// Whether it can be done, and needs to be written as a cast.
constexpr bool casts(Type from, Type to) {
    return from.kind != Kind::pointer && from.kind != Kind::none && !to.takes(from) && !(from == to.lane()) &&
           (from.lanes == 1 || (to.lanes > 1 && from.lanes >= to.lanes));
}

} // namespace detail

/// Constructing or copying one records a new variable, which is zero unless it is given a value.
template <typename L, int N> class Number : public detail::NamedLanes<L, N> {
    using Base = detail::NamedLanes<L, N>;
    static_assert(N == 1 || sizeof(L) * N == 4 || sizeof(L) * N == 8 || sizeof(L) * N == 16,
                  "a vector has 4, 8 or 16 bytes");

public:
    using Recorded = Number;
    static constexpr detail::Type type() { return detail::type_of<Number>(); }

    Number() : Number(0) {}
    Number(const Number& other) : Base(other.value()) {} // NOLINT(bugprone-copy-constructor-init)
    template <typename X, detail::When<detail::Source<Number, X>::value> = 0>
    Number(const X& x) : Base(detail::Source<Number, X>::get(x)) {}

    template <typename X, detail::When<detail::casts(detail::type_of<detail::Of<X>>(), type())> = 0>
    explicit Number(const X& x) : Base(detail::convert(type(), x.value())) {}
    template <typename X, detail::When<std::is_floating_point<X>::value && std::is_integral<L>::value> = 0>
    explicit Number(X x) : Number(RValue<Number<double, 1>>(x)) {}

    /// From each lane, or from two halves.
    template <typename A, typename B, typename... Rest>
    Number(const A& a, const B& b, const Rest&... rest) : Base(joined(a, b, rest...)) {}

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    Number& operator=(const Number& other) { return operator= <Number>(other); }
    template <typename X, detail::When<detail::Source<Number, X>::value> = 0> Number& operator=(const X& x) {
        detail::assign(value(), detail::Source<Number, X>::get(x));
        return *this;
    }

    RValue<Pointer<Number>> operator&() { return RValue<Pointer<Number>>(detail::address_of(value())); }
    detail::Value value() const { return this->place; }

private:
    template <typename... X> static detail::Value joined(const X&... each) {
        static_assert(sizeof...(X) == N || (sizeof...(X) == 2 && N > 2), "give every lane, or two halves");
        const detail::Value parts[] = {detail::Source<Number<L, N / int(sizeof...(X))>, X>::get(each)...};
        return sizeof...(X) == N ? detail::join(type(), parts)
                                 : detail::concatenate(type(), parts[0], parts[1]);
    }
};

using Byte = Number<uint8_t, 1>;
using Byte4 = Number<uint8_t, 4>;
using Byte8 = Number<uint8_t, 8>;
using Byte16 = Number<uint8_t, 16>;
using SByte = Number<int8_t, 1>;
using SByte4 = Number<int8_t, 4>;
using SByte8 = Number<int8_t, 8>;
using SByte16 = Number<int8_t, 16>;
using Short = Number<int16_t, 1>;
using Short2 = Number<int16_t, 2>;
using Short4 = Number<int16_t, 4>;
using Short8 = Number<int16_t, 8>;
using UShort = Number<uint16_t, 1>;
using UShort2 = Number<uint16_t, 2>;
using UShort4 = Number<uint16_t, 4>;
using UShort8 = Number<uint16_t, 8>;
using Int = Number<int32_t, 1>;
using Int2 = Number<int32_t, 2>;
using Int4 = Number<int32_t, 4>;
using UInt = Number<uint32_t, 1>;
using UInt2 = Number<uint32_t, 2>;
using UInt4 = Number<uint32_t, 4>;
using Long = Number<int64_t, 1>;
using Long2 = Number<int64_t, 2>;
using ULong = Number<uint64_t, 1>;
using ULong2 = Number<uint64_t, 2>;
using Float = Number<float, 1>;
using Float2 = Number<float, 2>;
using Float4 = Number<float, 4>;
using Double = Number<double, 1>;
using Double2 = Number<double, 2>;

/// The same bits as another type. Sizes may differ if either is a vector: extra bytes are dropped from the
/// end, and missing ones are zero.
template <typename T, typename X, typename From = detail::Of<X>> RValue<T> As(const X& x) {
    static_assert(detail::type_of<T>().bytes() == detail::type_of<From>().bytes() ||
                      detail::type_of<T>().lanes > 1 || detail::type_of<From>().lanes > 1,
                  "As<> keeps a scalar's size; to convert it, write a cast such as Long(x)");
    static_assert(!std::is_same<T, Bool>::value, "not every byte is a Bool; write Bool(x)");
    return RValue<T>(detail::reinterpret(detail::type_of<T>(), x.value()));
}

} // namespace reactor
} // namespace livecpp

#endif
