// The named lanes of a variable that has four: `v.x`, `v.wzyx` and `v.xy`.
#ifndef LIVECPP_REACTOR_LANES_H
#define LIVECPP_REACTOR_LANES_H

#include "operands.h"

namespace livecpp {
namespace reactor {

/// A base by which argument-dependent lookup reaches this namespace.
struct FindsOperators {};

namespace detail {

/// Each hexadecimal digit of `select`, from the left, names a lane: 0 to 3 of `a`, or 4 to 7 of `b`.
LIVECPP_RECORDS Value shuffle(const Value& a, const Value& b, unsigned select) {
    Value parts[4];
    for (int lane = 0; lane < 4; ++lane) {
        const auto digit = static_cast<int>(select >> (12 - 4 * lane) & 7);
        parts[lane] = lane_of(digit < 4 ? a : b, digit % 4);
    }
    return join(a.type, parts);
}

/// A member of NamedLanes. A template for each of the 270 would be slow to compile, so each holds its
/// meaning.
struct Selection : FindsOperators {
    Selection() = default;
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;

    const Value& whole() const {
        return *reinterpret_cast<const Value*>(reinterpret_cast<const char*>(this) - offset);
    }

    uint16_t offset;
    uint16_t select;
};

template <typename L> struct OneLane : Selection {
    using Recorded = Number<L, 1>;
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    OneLane& operator=(const OneLane& other) { return operator= <OneLane>(other); }
    template <typename X, When<Source<Recorded, X>::value> = 0> OneLane& operator=(const X& x) {
        assign(value(), Source<Recorded, X>::get(x));
        return *this;
    }
    Value value() const { return lane_of(whole(), select); }
};

template <typename L> struct Swizzled : Selection {
    using Recorded = Number<L, 4>;
    Value value() const { return shuffle(whole(), whole(), select); }
};

/// Assignment changes only the named lanes, each from the same lane of the source.
template <typename L> struct Masked : Selection {
    using Recorded = Number<L, 4>;
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    Masked& operator=(const Masked& other) { return operator= <Masked>(other); }
    template <typename X, When<Source<Recorded, X>::value> = 0> Masked& operator=(const X& x) {
        assign(whole(), shuffle(whole(), Source<Recorded, X>::get(x), select));
        return *this;
    }
    Value value() const { return whole(); }
};

/// Fills in the members that follow `place`, in the order that NamedLanes has them.
LIVECPP_RECORDS void name_lanes(void* place) {
    const uint16_t masks[] = {0x4523, 0x4163, 0x4127, 0x0563, 0x0527, 0x0167, 0x4563, 0x4527, 0x4167, 0x0567};
    for (unsigned index = 0; index < 270; ++index) {
        const unsigned digits = (index & 0xc0) << 6 | (index & 0x30) << 4 | (index & 0xc) << 2 | (index & 3);
        const unsigned select = index < 256 ? digits : index < 260 ? index - 256 : masks[index - 260];
        const uint16_t member[] = {static_cast<uint16_t>(sizeof(Value) + index * sizeof(Selection)),
                                   static_cast<uint16_t>(select)};
        std::memcpy(static_cast<char*>(place) + member[0], member, sizeof member);
    }
}

#define LIVECPP_REACTOR_4_LANES(a) a##x, a##y, a##z, a##w
#define LIVECPP_REACTOR_16_LANES(a)                                                                          \
    LIVECPP_REACTOR_4_LANES(a##x), LIVECPP_REACTOR_4_LANES(a##y), LIVECPP_REACTOR_4_LANES(a##z),             \
        LIVECPP_REACTOR_4_LANES(a##w)
#define LIVECPP_REACTOR_64_LANES(a)                                                                          \
    LIVECPP_REACTOR_16_LANES(a##x), LIVECPP_REACTOR_16_LANES(a##y), LIVECPP_REACTOR_16_LANES(a##z),          \
        LIVECPP_REACTOR_16_LANES(a##w)

template <typename L, int N> struct NamedLanes {
    explicit NamedLanes(const Value& first) : place(variable(first)) {}
    Value place;
};

template <typename L> struct NamedLanes<L, 4> {
    explicit NamedLanes(const Value& first) : place(variable(first)) {
        static_assert(sizeof *this == sizeof place + 270 * sizeof(Selection),
                      "name_lanes() knows the layout");
        name_lanes(this);
    }
    Value place;
    Swizzled<L> LIVECPP_REACTOR_64_LANES(x), LIVECPP_REACTOR_64_LANES(y), LIVECPP_REACTOR_64_LANES(z),
        LIVECPP_REACTOR_64_LANES(w);
    OneLane<L> x, y, z, w;
    Masked<L> xy, xz, xw, yz, yw, zw, xyz, xyw, xzw, yzw;
};

#undef LIVECPP_REACTOR_4_LANES
#undef LIVECPP_REACTOR_16_LANES
#undef LIVECPP_REACTOR_64_LANES

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
