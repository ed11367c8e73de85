// Constants, and conversions between numbers. What C leaves undefined is given a result here.
#ifndef LIVECPP_REACTOR_CONVERSIONS_H
#define LIVECPP_REACTOR_CONVERSIONS_H

#include "operations.h"

namespace livecpp {
namespace reactor {
namespace detail {

LIVECPP_RECORDS Value real_constant(Type type, double real) {
    const auto single = static_cast<float>(real);
    real = type.bits == 32 ? static_cast<double>(single) : real;
    uint32_t single_bits = 0;
    uint64_t bits = 0;
    std::memcpy(&single_bits, &single, sizeof single);
    std::memcpy(&bits, &real, sizeof real);
    // C has no literal for infinity or NaN, and tcc has none for minus zero.
    if ((bits >> 52 & 0x7ff) != 0x7ff && bits != uint64_t(1) << 63)
        return constant(type, bits);
    return reinterpret(type.lane(),
                       constant(type.with(Kind::uint, type.bits), type.bits == 32 ? single_bits : bits));
}

/// `bits` are sign-extended. Either reading of the lane's bits will do, so that 0xFFFF is a Short.
LIVECPP_RECORDS Value integer_constant(Type type, uint64_t bits, bool is_negative) {
    if (type.kind == Kind::real) {
        const auto as_signed = static_cast<int64_t>(bits);
        const float single = is_negative ? static_cast<float>(as_signed) : static_cast<float>(bits);
        const double wide = is_negative ? static_cast<double>(as_signed) : static_cast<double>(bits);
        return real_constant(type, type.bits == 32 ? static_cast<double>(single) : wide);
    }
    if (type.kind == Kind::boolean)
        return constant(type, bits != 0 ? 1 : 0);
    const uint64_t all = type.with(Kind::uint, type.bits).highest();
    if (is_negative ? bits < type.with(Kind::sint, type.bits).lowest() : bits > all) {
        std::string mistake;
        append_number(mistake, is_negative ? "the constant -" : "the constant ",
                      is_negative ? 0 - bits : bits);
        append_number(mistake, " does not fit in ", type.bits);
        Recorder::current().refuse(mistake.append(" bits; cast it, or the other operand").c_str());
    }
    bits &= all;
    return constant(type, bits > type.highest() ? bits | ~all : bits);
}

/// C's own conversion, for values that it is defined for. Of the ways to write a vector's, each step here is
/// the one that g++ keeps in vector registers.
LIVECPP_RECORDS Value cast(Type type, const Value& value) {
    const Type from = value.type;
    if (type == from)
        return value;
    if (type.lanes > 1 && from.is_integer()) {
        if (type.kind == Kind::real && from.bits < 32) {
            const Value real = cast(type, cast(type.with(Kind::sint, 32), value));
            Recorder::current().sizes.set(real, from.bits);
            return real;
        }
        if (type.is_integer() && type.bits > from.bits)
            return compute(type, {"$a", nullptr}, value);
        if (from.bits > 2 * type.bits)
            return cast(type, cast(from.with(from.kind, from.bits / 2), value));
    }
    return compute(type, {"($T)$a", "__builtin_convertvector($a, $V)"}, value);
}

/// From a wider signed integer, to the nearest value that fits.
LIVECPP_RECORDS Value saturate(Type type, const Value& value) {
    const Value low = constant(value.type, type.lowest());
    const Value high = constant(value.type, type.highest());
    const char* whole = saturation_pattern(type, value.type);
    if (!whole)
        return cast(type, least(most(value, low), high));
    Recorder::current().define({Kind::sint, 32, 4});
    return compute(type, {"$a < $b ? $b : $a > $c ? $c : $a", whole}, value, low, high);
}

/// Towards zero. What is out of range gives the nearest value that fits, and NaN gives zero.
LIVECPP_RECORDS Value truncate(Type type, const Value& real) {
    const bool is_small = Recorder::current().sizes.of(real) < Sizes::unknown;
    if (is_small && type.bits >= 32 && type.kind == Kind::sint)
        return cast(type, real);
    if (!is_small && type.bits < 32 && type.kind == Kind::uint) {
        const Type whole = type.with(Kind::sint, 32);
        const Value high = broadcast(real.type, integer_constant(real.type, type.highest(), false));
        const Value capped = least(high, real);
        if (const char* pattern = truncation_pattern(real.type))
            return saturate(type, compute(whole, {"$a > 0 ? ($T)$a : 0", pattern}, capped));
        return cast(type, cast(whole, most(capped, broadcast(real.type, constant(real.type, 0)))));
    }
    if (type.bits < 32)
        return saturate(type, truncate(type.with(Kind::sint, 32), real));
    const double half = static_cast<double>(uint64_t(1) << (type.bits - 1));
    const bool is_signed = type.kind == Kind::sint;
    const Value low = broadcast(real.type, real_constant(real.type, is_signed ? -half : 0));
    const Value high = broadcast(real.type, real_constant(real.type, is_signed ? half : 2 * half));
    const Value is_number = compare("$a == $b", real, real);
    const Value is_high = compare("$a >= $b", real, high);
    const Value is_safe = compute(is_high.type, {"$a & ~$b", "$a & ~$b"}, is_number, is_high);
    const Value zero = broadcast(real.type, constant(real.type, 0));
    const Value safe = choose(is_safe, most(real, low), zero);
    const Value converted = cast(type, safe);
    const Value highest = broadcast(type, constant(type, type.highest()));
    if (type.lanes == 1)
        return choose(is_high, highest, converted);
    return compute(type, {"$a | ($b & $c)", "$a | ($b & $c)"}, converted, cast(type, is_high), highest);
}

/// A scalar goes to every lane, and a longer vector gives its first lanes.
LIVECPP_RECORDS Value convert(Type type, const Value& value) {
    if (value.type.lanes < type.lanes)
        return broadcast(type, convert(type.lane(), value));
    if (value.type.lanes > type.lanes)
        return convert(type, reinterpret(type.with(value.type.kind, value.type.bits), value));
    if (type == value.type)
        return value;
    if (type.kind == Kind::boolean)
        return compute(type, {"$a != 0", nullptr}, value);
    return value.type.kind == Kind::real && type.is_integer() ? truncate(type, value) : cast(type, value);
}

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
