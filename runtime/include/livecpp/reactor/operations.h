// The operations that the typed classes are made of. Each has one result, whatever compiles it.
#ifndef LIVECPP_REACTOR_OPERATIONS_H
#define LIVECPP_REACTOR_OPERATIONS_H

#include "recorder.h"
#include "target.h"

namespace livecpp {
namespace reactor {
namespace detail {

LIVECPP_RECORDS Value compute(Type type, Pattern pattern, const Value& a, const Value& b = {},
                              const Value& c = {}) {
    Recorder& recorder = Recorder::current();
    const Value operands[] = {a, b, c};
    const Value result = recorder.begin_value(type);
    for (int dialect = 0; dialect < dialect_count; ++dialect) {
        if (type.lanes == 1) {
            recorder.expand(dialect, pattern.lane, type, -1, operands);
        } else if (dialect == with_vectors && pattern.whole) {
            recorder.expand(dialect, pattern.whole, type, -1, operands);
        } else {
            for (int lane = 0; lane < type.lanes; ++lane) {
                recorder.body[dialect].append(lane == 0 ? "{" : ", ");
                recorder.expand(dialect, pattern.lane, type, lane, operands);
            }
            recorder.body[dialect].append("}");
        }
    }
    recorder.write(";\n");
    recorder.sizes.set(result, recorder.sizes.of(pattern.lane, a, b));
    return result;
}

LIVECPP_RECORDS void perform(Type type, Pattern pattern, const Value& a, const Value& b = {}) {
    Recorder& recorder = Recorder::current();
    const Value operands[] = {a, b};
    recorder.begin_line();
    recorder.expand(with_vectors, pattern.whole, type, -1, operands);
    for (int lane = 0; lane < type.lanes; ++lane) {
        recorder.body[with_arrays].append(lane == 0 ? "" : ", ");
        recorder.expand(with_arrays, pattern.lane, type, lane, operands);
    }
    recorder.write(";\n");
}

inline Value copy(const Value& value) { return compute(value.type, {"$a", "$a"}, value); }

LIVECPP_RECORDS void assign(const Value& to, const Value& from) {
    perform(to.type, {"$a = $b", "$a = $b"}, to, from);
    Sizes& sizes = Recorder::current().sizes;
    sizes.set(to, sizes.of(from));
}

LIVECPP_RECORDS Value variable(const Value& first) {
    const Value made = Recorder::current().declare(first.type, first.type.lanes > 1 ? " = {0}" : " = 0");
    assign(made, first);
    return made;
}

inline Value broadcast(Type type, const Value& value) {
    return value.type.lanes == type.lanes ? value : compute(type, {"$a", nullptr}, value);
}

/// A vector of scalars, one for each lane.
LIVECPP_RECORDS Value join(Type type, const Value* parts) {
    Recorder& recorder = Recorder::current();
    const Value result = recorder.begin_value(type);
    int size = 0;
    for (int lane = 0; lane < type.lanes; ++lane) {
        recorder.write(lane == 0 ? "{" : ", ");
        recorder.write(parts[lane]);
        size = Sizes::larger(size, recorder.sizes.of(parts[lane]));
    }
    recorder.write("};\n");
    recorder.sizes.set(result, size);
    return result;
}

inline Value load(Type type, const Value& address) {
    return compute(type, {"(($T_in_memory*)$a)[$i]", "*($V_in_memory*)$a"}, address);
}

inline void store(const Value& address, const Value& value) {
    perform(value.type, {"(($T_in_memory*)$a)[$i] = $b", "*($V_in_memory*)$a = $b"}, address, value);
    Recorder::current().sizes.forget();
}

inline Value address_of(const Value& place) { return compute(pointer_type, {"(ptr)&$a", nullptr}, place); }

/// Extra bytes are dropped from the end, and missing ones are zero.
LIVECPP_RECORDS Value reinterpret(Type type, const Value& value) {
    if (type.bytes() <= value.type.bytes())
        return load(type, address_of(copy(value)));
    const Value wider = compute(type, {"0", nullptr}, {});
    store(address_of(wider), value);
    return wider;
}

/// Each half moves as one integer, since g++ would move its lanes one by one.
LIVECPP_RECORDS Value concatenate(Type type, const Value& low, const Value& high) {
    const auto bits = static_cast<unsigned char>(8 * low.type.bytes());
    const Value halves[] = {reinterpret({Kind::uint, bits, 1}, low),
                            reinterpret({Kind::uint, bits, 1}, high)};
    return reinterpret(type, join({Kind::uint, bits, 2}, halves));
}

/// A scalar gives a Bool. A vector gives integer lanes, with all bits set where `test` holds.
LIVECPP_RECORDS Value compare(const char* test, const Value& a, const Value& b) {
    if (a.type.lanes == 1)
        return compute(bool_type, {test, nullptr}, a, b);
    std::string lane = "-(";
    std::string whole = "($V)(";
    const Type mask = a.type.kind == Kind::real ? a.type.with(Kind::sint, a.type.bits) : a.type;
    return compute(mask, {lane.append(test).append(")").c_str(), whole.append(test).append(")").c_str()}, a,
                   b);
}

/// `condition` is a scalar, or a vector that chooses each bit.
LIVECPP_RECORDS Value choose(const Value& condition, const Value& a, const Value& b) {
    if (condition.type.lanes == 1)
        return compute(a.type, {"$a ? $b : $c", "$a ? $b : $c"}, condition, a, b);
    const Value first = reinterpret(condition.type, a);
    const Value second = reinterpret(condition.type, b);
    const char* blend = "($a & $b) | (~$a & $c)";
    return reinterpret(a.type, compute(condition.type, {blend, blend}, condition, first, second));
}

LIVECPP_RECORDS Value extreme(const Value& a, const Value& b, bool is_least) {
    const char* whole = extreme_pattern(a.type, is_least);
    if (!whole && a.type.kind == Kind::real && a.type.lanes > 1)
        return choose(compare(is_least ? "$a < $b" : "$a > $b", a, b), a, b);
    return compute(a.type, {is_least ? "$a < $b ? $a : $b" : "$a > $b ? $a : $b", whole}, a, b);
}
inline Value least(const Value& a, const Value& b) { return extreme(a, b, true); }
inline Value most(const Value& a, const Value& b) { return extreme(a, b, false); }

/// A function of libm, on each lane. The compiler may use its own version of one that `is_exact`.
LIVECPP_RECORDS Value call_libm(const char* name, bool is_exact, const Value& a, const Value& b = {}) {
    Recorder& recorder = Recorder::current();
    const bool is_binary = b.type.lanes != 0;
    const char* real = c_type(a.type);
    const char* suffix = a.type.bits == 32 ? "f" : "";
    char text[96];
    std::snprintf(text, sizeof text, "%s %s%s(%s%s%s);\n", real, name, suffix, real, is_binary ? ", " : "",
                  is_binary ? real : "");
    if (recorder.prototypes.find(text) == std::string::npos)
        recorder.prototypes.append(text);
    std::snprintf(text, sizeof text, is_exact ? "EXACT(%s%s)($a%s)" : "%s%s($a%s)", name, suffix,
                  is_binary ? ", $b" : "");
    return compute(a.type, {text, nullptr}, a, b);
}

/// An address in the host, which the routine is given once it is loaded.
LIVECPP_RECORDS Value bind(const void* address) {
    Recorder& recorder = Recorder::current();
    std::string from;
    append_number(from, " = livecpp_addresses[", recorder.addresses.size() / sizeof address);
    recorder.addresses.append(reinterpret_cast<const char*>(&address), sizeof address);
    return recorder.declare(pointer_type, from.append("]").c_str());
}

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
