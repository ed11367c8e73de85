// What the recorder knows of a type and of a value, and how C spells them.
#ifndef LIVECPP_REACTOR_VALUE_H
#define LIVECPP_REACTOR_VALUE_H

#include "../linkage.h"

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

// One copy of each function keeps the code that records quick to compile.
#define LIVECPP_RECORDS LIVECPP_ATTRIBUTE(noinline) inline

namespace livecpp {
namespace reactor {
namespace detail {

enum class Kind : char { none = 'v', boolean = 'b', sint = 'i', uint = 'u', real = 'f', pointer = 'p' };

struct Type {
    Kind kind;
    unsigned char bits;
    unsigned char lanes;

    constexpr Type lane() const { return {kind, bits, 1}; }
    constexpr Type with(Kind other, int width) const {
        return {other, static_cast<unsigned char>(width), lanes};
    }
    constexpr int bytes() const { return bits / 8 * lanes; }
    constexpr bool is_integer() const { return kind == Kind::sint || kind == Kind::uint; }
    constexpr bool is_number() const { return is_integer() || kind == Kind::real; }
    constexpr bool operator==(Type other) const {
        return kind == other.kind && bits == other.bits && lanes == other.lanes;
    }
    constexpr bool takes(Type other) const {
        return *this == other || (is_integer() && other.is_integer() && with(other.kind, bits) == other);
    }
    /// Of an integer's lane.
    constexpr uint64_t highest() const { return ~uint64_t(0) >> (64 - bits + (kind == Kind::sint ? 1 : 0)); }
    constexpr uint64_t lowest() const { return kind == Kind::sint ? ~highest() : 0; }
};

constexpr Type bool_type = {Kind::boolean, 8, 1};
constexpr Type long_type = {Kind::sint, 64, 1};
constexpr Type pointer_type = {Kind::pointer, 64, 1};

/// A C variable, one of its lanes, or a scalar constant.
struct Value {
    Type type;
    /// Counts from 1. It is 0 for the whole variable.
    unsigned char lane;
    /// 0 for a constant.
    unsigned recording;
    /// The block outside which it has no meaning.
    unsigned block;
    /// The variable's number, or the constant's bits.
    uint64_t number;
};

inline Value constant(Type type, uint64_t bits) { return {type.lane(), 0, 0, 0, bits}; }

/// A scalar is its own lane.
inline Value lane_of(Value value, int lane) {
    if (value.type.lanes > 1)
        value.lane = static_cast<unsigned char>(lane + 1);
    value.type.lanes = 1;
    return value;
}

LIVECPP_RECORDS void append_number(std::string& text, const char* before, uint64_t number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, "%llu", static_cast<unsigned long long>(number));
    text.append(before).append(digits);
}

/// Such as `i32` or `f32x4`.
LIVECPP_RECORDS void append_type(std::string& text, Type type) {
    if (type.kind == Kind::none || type.kind == Kind::pointer) {
        text.append(type.kind == Kind::none ? "void" : "ptr");
        return;
    }
    text.push_back(static_cast<char>(type.kind));
    append_number(text, "", type.bits);
    if (type.lanes > 1)
        append_number(text, "x", type.lanes);
}

inline const char* c_type(Type type) {
    const char* const integers[][2] = {{"signed char", "unsigned char"},
                                       {"short", "unsigned short"},
                                       {"int", "unsigned"},
                                       {"long long", "unsigned long long"}};
    if (type.kind == Kind::real)
        return type.bits == 32 ? "float" : "double";
    if (type.kind == Kind::pointer)
        return "char*";
    return integers[type.bits == 64 ? 3 : type.bits / 16][type.kind == Kind::sint ? 0 : 1];
}

/// `bits` are those of a finite double.
LIVECPP_RECORDS void append_real(std::string& text, Type type, uint64_t bits) {
    double real = 0;
    std::memcpy(&real, &bits, sizeof real);
    char digits[48];
    std::snprintf(digits, sizeof digits, "%#.*g", type.bits == 32 ? 9 : 17, real);
    // The locale chooses the decimal point, which may be several bytes long.
    for (const char* at = digits; *at; ++at) {
        if (std::strchr("0123456789e+-", *at))
            text.push_back(*at);
        else if (text.back() != '.')
            text.push_back('.');
    }
    text.append(type.bits == 32 ? "f" : "");
}

LIVECPP_RECORDS void append_value(std::string& text, const Value& value) {
    if (value.recording != 0) {
        append_number(text, "v", value.number);
        if (value.lane != 0) {
            append_number(text, "[", value.lane - 1U);
            text.append("]");
        }
    } else if (value.type.kind == Kind::real) {
        text.append("(");
        append_real(text, value.type, value.number);
        text.append(")");
    } else if (value.type.kind == Kind::sint && value.type.bits == 32 &&
               value.number <= value.type.highest()) {
        append_number(text, "", value.number);
    } else {
        const bool is_negative = value.type.kind == Kind::sint && value.number > value.type.highest();
        text.append("(");
        append_type(text, value.type);
        append_number(text, is_negative ? ")-" : ")", is_negative ? 0 - value.number : value.number);
        text.append("ull");
    }
}

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
