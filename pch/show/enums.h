// The form of an enum: its enumerator's name, or else its number.
//
// The compiler spells enumerators in __PRETTY_FUNCTION__. One instantiation carries all the
// candidate values, and the support plugin picks the name out of that text.
#pragma once

#include "printer.h"
#include "scalars.h"

namespace livecpp {
namespace values {

constexpr std::size_t enum_candidates = 256 + 16 + 24;

// 0 to 255, then -1 to -16, then the flags from 1 << 8 to 1 << 31.
constexpr long long enum_candidate(std::size_t index) {
    return index < 256   ? static_cast<long long>(index)
           : index < 272 ? 255 - static_cast<long long>(index)
                         : 1LL << (index - 264);
}

struct Enumerator {
    const char* signature; // Lists the candidates as template arguments.
    long long value;
    std::size_t size;
    bool scoped;
};

// False if the value has no name among the candidates.
bool write_enumerator(Printer& printer, Enumerator enumerator);

inline namespace own LIVECPP_PER_PLUGIN {

template <class E, E... Candidates> struct Spelling {
    static const char* signature() { return LIVECPP_FUNCTION_NAME; }
};

struct EnumForm {
    template <class E> static void write(Printer& printer, E value) {
        const auto number = static_cast<__underlying_type(E)>(value);
        const char* signature = spell<E, __underlying_type(E)>(CountTo<enum_candidates>::type());
        const bool scoped = !std::is_convertible<E, int>::value;
        if (!write_enumerator(printer, {signature, static_cast<long long>(number), sizeof(E), scoped})) {
            write_number(printer, +number);
        }
    }

    template <class E, class Number, std::size_t... I> static const char* spell(Indices<I...>) {
#if defined(__clang__)
        // clang refuses a static_cast to a value outside an unscoped enum's range.
        return Spelling<E, __builtin_bit_cast(E, static_cast<Number>(enum_candidate(I)))...>::signature();
#else
        return Spelling<E, static_cast<E>(static_cast<Number>(enum_candidate(I)))...>::signature();
#endif
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
