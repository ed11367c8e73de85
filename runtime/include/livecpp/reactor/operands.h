// Which C++ expressions can stand for which of Reactor's types, and RValue, the result of an operation.
#ifndef LIVECPP_REACTOR_OPERANDS_H
#define LIVECPP_REACTOR_OPERANDS_H

#include "conversions.h"

#include <type_traits>

namespace livecpp {
namespace reactor {

template <typename Lane, int Lanes> class Number;
template <typename T> class Pointer;
template <typename T> class Reference;

struct Void {
    using Recorded = Void;
    static constexpr detail::Type type() { return {detail::Kind::none, 0, 1}; }
};
using Bool = Number<bool, 1>;

namespace detail {

template <bool Holds, typename T = int> using When = typename std::enable_if<Holds, T>::type;
template <typename A, typename B> using WhenSame = When<std::is_same<A, B>::value>;
template <bool First, typename A, typename B> using Either = typename std::conditional<First, A, B>::type;

/// The Reactor type that a variable, RValue or Reference has.
template <typename X> using Of = typename std::remove_reference<X>::type::Recorded;

/// Asks about a type without instantiating it.
template <typename T> struct Traits {
    static constexpr Type type() { return T::type(); }
};
template <typename L, int N> struct Traits<Number<L, N>> {
    using Lane = L;
    static constexpr Type type() {
        return {std::is_same<L, bool>::value       ? Kind::boolean
                : std::is_floating_point<L>::value ? Kind::real
                : std::is_signed<L>::value         ? Kind::sint
                                                   : Kind::uint,
                8 * sizeof(L), N};
    }
};
template <typename T> struct Traits<Pointer<T>> {
    using Target = T;
    static constexpr Type type() { return pointer_type; }
};
template <typename T> constexpr Type type_of() { return Traits<T>::type(); }

template <int Bytes>
using Signed = Either<Bytes == 1, int8_t, Either<Bytes == 2, int16_t, Either<Bytes == 4, int32_t, int64_t>>>;
template <int Bytes, bool IsSigned>
using Integer = Either<IsSigned, Signed<Bytes>, typename std::make_unsigned<Signed<Bytes>>::type>;

template <typename X> constexpr bool is_whole() {
    return std::is_integral<X>::value || std::is_enum<X>::value;
}

template <typename X> Value whole_constant(Type type, X x) {
    const auto bits = static_cast<uint64_t>(x); // NOLINT(bugprone-signed-char-misuse)
    return integer_constant(type, bits, bits >> 63 != 0 && !std::is_unsigned<X>::value);
}

/// Whether X can be a T, and its value as one. An integer constant suits any number, and a scalar suits a
/// vector of its kind.
template <typename T, typename X, typename = int> struct Operand : std::false_type {};

template <typename T, typename X> struct Operand<T, X, When<std::is_same<T, Of<X>>::value>> : std::true_type {
    static Value get(const X& x) { return x.value(); }
};
template <typename L, int N, typename X>
struct Operand<Number<L, N>, X, When<(N > 1) && std::is_same<Number<L, 1>, Of<X>>::value>> : std::true_type {
    static Value get(const X& x) { return broadcast(type_of<Number<L, N>>(), x.value()); }
};
template <typename L, int N, typename X>
struct Operand<Number<L, N>, X, When<is_whole<X>()>> : std::true_type {
    static Value get(X x) {
        const Type type = type_of<Number<L, N>>();
        return broadcast(type, whole_constant(type, x));
    }
};
template <typename L, int N, typename X>
struct Operand<Number<L, N>, X, When<std::is_floating_point<X>::value && std::is_floating_point<L>::value>>
    : std::true_type {
    static Value get(X x) {
        const Type type = type_of<Number<L, N>>();
        return broadcast(type, real_constant(type, static_cast<double>(x)));
    }
};
template <typename T> struct Operand<Pointer<T>, decltype(nullptr)> : std::true_type {
    static Value get(decltype(nullptr)) { return constant(pointer_type, 0); }
};

template <typename T, typename X> Value value_as(const X& x) { return Operand<T, X>::get(x); }

/// Assignment also converts between integers of one width, and between pointers.
template <typename T, typename X, typename = int> struct Source : Operand<T, X> {};
template <typename T, typename X>
struct Source<T, X, When<type_of<T>().takes(type_of<Of<X>>())>> : std::true_type {
    static Value get(const X& x) { return convert(type_of<T>(), x.value()); }
};

/// The type of an operation on A and B: that of whichever the other suits.
template <typename A, typename B, typename = int> struct FirstOf {};
template <typename A, typename B> struct FirstOf<A, B, When<Operand<Of<A>, B>::value>> {
    using Found = Of<A>;
};
template <typename A, typename B, typename = int> struct CommonOf : FirstOf<B, A> {};
template <typename A, typename B> struct CommonOf<A, B, When<Operand<Of<A>, B>::value>> : FirstOf<A, B> {};
template <typename A, typename B> using Common = typename CommonOf<A, B>::Found;

/// An index or a distance: any integer scalar, recorded or not.
template <typename X, When<is_whole<X>()> = 0> Value distance(X x) {
    return constant(long_type, static_cast<uint64_t>(x));
}
template <typename X, When<type_of<Of<X>>().is_integer() && type_of<Of<X>>().lanes == 1> = 0>
Value distance(const X& x) {
    return x.value();
}

template <typename T> Value advance(const Value& address, const Value& count, int direction = 1) {
    static_assert(type_of<T>().bytes() > 0, "a Pointer<Void> has no elements; convert it to a Pointer<Byte>");
    const Value step = constant(long_type, static_cast<uint64_t>(int64_t(direction) * type_of<T>().bytes()));
    return compute(pointer_type, {"$a + $b * $c", nullptr}, address, count, step);
}

/// Gives `[]` to whatever holds a pointer.
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
template <typename T, typename Holder> struct Indexed {};
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
template <typename T, typename Holder> struct Indexed<Pointer<T>, Holder> {
    template <typename X, typename = decltype(distance(std::declval<X>()))>
    Reference<T> operator[](const X& index) const {
        return Reference<T>(advance<T>(static_cast<const Holder&>(*this).value(), distance(index)));
    }
};

} // namespace detail

/// A value that cannot change. It lasts to the end of the block that made it.
template <typename T> class RValue : public detail::Indexed<T, RValue<T>> {
public:
    using Recorded = T;

    template <typename X, detail::When<detail::Source<T, X>::value> = 0>
    RValue(const X& x) : held(detail::copy(detail::Source<T, X>::get(x))) {}
    explicit RValue(const detail::Value& value) : held(value) {}
    RValue(const RValue&) = default;
    RValue& operator=(const RValue&) = delete;

    detail::Value value() const { return held; }

private:
    detail::Value held;
};

/// A T in memory: `*pointer` or `pointer[index]`.
template <typename T> class Reference : public detail::Indexed<T, Reference<T>> {
public:
    using Recorded = T;

    explicit Reference(const detail::Value& at) : address(at) {}
    Reference(const Reference&) = default;
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    const Reference& operator=(const Reference& other) const { return operator= <Reference>(other); }
    template <typename X, detail::When<detail::Source<T, X>::value> = 0>
    const Reference& operator=(const X& x) const {
        detail::store(address, detail::Source<T, X>::get(x));
        return *this;
    }

    RValue<Pointer<T>> operator&() const { return RValue<Pointer<T>>(address); }
    detail::Value value() const { return detail::load(detail::type_of<T>(), address); }

private:
    detail::Value address;
};

template <typename T> using Argument = RValue<T>;

} // namespace reactor
} // namespace livecpp

#endif
