// How large the floats in a stretch of straight code can be. A small one needs no check to become an integer.
#ifndef LIVECPP_REACTOR_SIZES_H
#define LIVECPP_REACTOR_SIZES_H

#include "value.h"

namespace livecpp {
namespace reactor {
namespace detail {

/// A size of n means that no lane is NaN, or further from zero than 2 to the n.
class Sizes {
public:
    /// Every size below this fits in an Int.
    static constexpr int unknown = 31;

    LIVECPP_RECORDS int of(const Value& value) const {
        if (value.type.kind != Kind::real)
            return value.type.is_integer() && value.type.bits <= 16 ? value.type.bits : int(unknown);
        if (value.recording == 0) {
            const int above_exponent = static_cast<int>(value.number >> 52 & 0x7ff) - 1022;
            return above_exponent < 0 ? 0 : above_exponent < unknown ? above_exponent : int(unknown);
        }
        const Known& known = recent[value.number % count];
        return known.number == value.number ? known.size : int(unknown);
    }

    /// Of what a lane's pattern makes of these operands. Rounding cannot pass a power of two.
    LIVECPP_RECORDS int of(const char* pattern, const Value& a, const Value& b) const {
        const auto is = [pattern](const char* other) { return std::strcmp(pattern, other) == 0; };
        if (is("$a") || is("($T)$a") || is("$a * -1"))
            return of(a);
        if (is("$a + $b") || is("$a - $b"))
            return larger(of(a), of(b)) + 1;
        return is("$a * $b") ? of(a) + of(b) : int(unknown);
    }

    /// `value` may be one lane of a variable.
    LIVECPP_RECORDS void set(const Value& value, int size) {
        size = value.lane == 0 ? size : larger(size, of(value));
        recent[value.number % count] = {value.number, size < unknown ? size : int(unknown)};
    }

    /// For where paths meet, and where a variable may change through a pointer.
    void forget() { *this = Sizes(); }

    static int larger(int one, int other) { return one > other ? one : other; }

private:
    struct Known {
        /// Values are numbered from 1.
        uint64_t number;
        int size;
    };

    static constexpr size_t count = 128;
    Known recent[count] = {};
};

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
