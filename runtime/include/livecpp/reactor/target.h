// What differs between platforms: a routine's flags, and the instructions that g++ does not find unaided.
#ifndef LIVECPP_REACTOR_TARGET_H
#define LIVECPP_REACTOR_TARGET_H

#include "value.h"

namespace livecpp {
namespace reactor {
namespace detail {

// These make arithmetic wrap, pointers alias, and floats round as written. Without -fno-builtin a compiler
// works out sin(constant) itself, and not always as libm would.
constexpr const char* meaning_flags = "-fwrapv -fno-strict-aliasing -ffp-contract=off -fno-builtin "
                                      "-fno-math-errno -fno-trapping-math -w -pipe";

// A routine has no use for the system's macros or headers.
constexpr const char* start_flags = "-undef -nostdinc";

#if defined(__x86_64__) || defined(_M_X64)
constexpr const char* optimised_flags = "-O2 -march=native";

/// Like the next two, a pattern for a whole vector, or null.
inline const char* extreme_pattern(Type type, bool is_least) {
    if (type.kind != Kind::real || type.bytes() != 16)
        return nullptr;
    if (type.bits == 32)
        return is_least ? "__builtin_ia32_minps($a, $b)" : "__builtin_ia32_maxps($a, $b)";
    return is_least ? "__builtin_ia32_minpd($a, $b)" : "__builtin_ia32_maxpd($a, $b)";
}

/// To 32-bit integers. NaN, and all that is out of range, comes out negative.
inline const char* truncation_pattern(Type from) {
    return from == Type{Kind::real, 32, 4} ? "__builtin_ia32_cvttps2dq($a)" : nullptr;
}

#define LIVECPP_REACTOR_PACK(name, of) "__builtin_ia32_pack" name "128(" of ", " of ")"
#define LIVECPP_REACTOR_LOW(vector) "((union { i32x4 all; $V low; }){(i32x4)" vector "}).low"
inline const char* saturation_pattern(Type to, Type from) {
    const bool is_signed = to.kind == Kind::sint;
    if (from.bytes() != 16 || from.bits == 64)
        return nullptr;
    if (from.bits == 16)
        return is_signed ? LIVECPP_REACTOR_LOW(LIVECPP_REACTOR_PACK("sswb", "$a"))
                         : LIVECPP_REACTOR_LOW(LIVECPP_REACTOR_PACK("uswb", "$a"));
    if (to.bits == 16)
        return is_signed ? LIVECPP_REACTOR_LOW(LIVECPP_REACTOR_PACK("ssdw", "$a")) : nullptr;
    return is_signed ? LIVECPP_REACTOR_LOW(LIVECPP_REACTOR_PACK("sswb", LIVECPP_REACTOR_PACK("ssdw", "$a")))
                     : LIVECPP_REACTOR_LOW(LIVECPP_REACTOR_PACK("uswb", LIVECPP_REACTOR_PACK("ssdw", "$a")));
}
#undef LIVECPP_REACTOR_PACK
#undef LIVECPP_REACTOR_LOW

#else
// Every AArch64 processor has the instructions that Reactor's types can use.
constexpr const char* optimised_flags = "-O2";
inline const char* extreme_pattern(Type, bool) { return nullptr; }
inline const char* truncation_pattern(Type) { return nullptr; }
inline const char* saturation_pattern(Type, Type) { return nullptr; }
#endif

// The loader finds libc in the host, and reading it is most of the linker's time.
#ifdef __linux__
constexpr const char* link_flags = "-nostdlib";
#else
constexpr const char* link_flags = "";
#endif

#if defined(__linux__) && defined(__x86_64__)
constexpr bool has_tcc = true;
#else
constexpr bool has_tcc = false;
#endif

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
