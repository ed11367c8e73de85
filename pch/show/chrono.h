// The forms of chrono's durations and time points, recognised without including <chrono>.
#pragma once

#include <cstdint>

#include "printer.h"

namespace livecpp {
namespace values {

// The length of a tick, in seconds.
struct Period {
    std::intmax_t numerator;
    std::intmax_t denominator;
};

void write_time_unit(Printer& printer, Period period);
void write_date(Printer& printer, long double ticks_since_1970, Period period);

inline namespace own LIVECPP_PER_PLUGIN {

struct TimeForm {
    template <class T, class = typename T::rep>
    static auto write(Printer& printer, const T& duration)
        -> decltype(void(duration.count()), void(T::period::num)) {
        const auto count = duration.count();
        values::format(printer, count);
        write_time_unit(printer, Period{T::period::num, T::period::den});
    }

    template <class T, class = typename T::clock>
    static auto write(Printer& printer, const T& point) -> decltype(void(point.time_since_epoch().count())) {
        write_point<typename T::clock>(printer, point.time_since_epoch(), 0);
    }

    // Only the system clock's epoch is a known date.
    template <class Clock, class T, class = decltype(&Clock::to_time_t),
              class = If<std::is_arithmetic<typename T::rep>::value>>
    static void write_point(Printer& printer, const T& elapsed, int) {
        write_date(printer, static_cast<long double>(elapsed.count()),
                   Period{T::period::num, T::period::den});
    }
    template <class Clock, class T> static void write_point(Printer& printer, const T& elapsed, long) {
        values::format(printer, elapsed);
        values::write(printer, " since epoch");
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
