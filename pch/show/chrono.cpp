// Writes units of time and dates, spelled as C++20 streams spell them.
#include "chrono.h"

#include <cmath>
#include <cstdio>

namespace livecpp {
namespace values {

void write_time_unit(Printer& printer, Period period) {
    static const struct {
        Period period;
        const char* suffix;
    } units[] = {{{1, 1000000000}, "ns"}, {{1, 1000000}, "us"}, {{1, 1000}, "ms"}, {{1, 1}, "s"},
                 {{60, 1}, "min"},        {{3600, 1}, "h"},     {{86400, 1}, "d"}};
    for (const auto& unit : units) {
        if (unit.period.numerator == period.numerator && unit.period.denominator == period.denominator) {
            write(printer, unit.suffix);
            return;
        }
    }
    char text[48];
    if (period.denominator == 1) {
        std::snprintf(text, sizeof text, "[%jd]s", period.numerator);
    } else {
        std::snprintf(text, sizeof text, "[%jd/%jd]s", period.numerator, period.denominator);
    }
    write(printer, text);
}

// Windows' gmtime knows no day before 1970.
static void write_day(Printer& printer, long long since_1970) {
    const long long cycle = 146097; // the calendar repeats after 400 years
    auto day = static_cast<int>((since_1970 % cycle + cycle) % cycle);
    auto year = static_cast<int>(1970 + (since_1970 - day) / cycle * 400);
    const auto leap_days = [&] { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 1 : 0; };
    for (; day >= 365 + leap_days(); ++year) {
        day -= 365 + leap_days();
    }
    const int lengths[] = {31, 28 + leap_days(), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int month = 0;
    for (; month < 11 && day >= lengths[month]; ++month) {
        day -= lengths[month];
    }
    char text[48];
    std::snprintf(text, sizeof text, "%04d-%02d-%02d", year, month + 1, day + 1);
    write(printer, text);
}

void write_date(Printer& printer, long double ticks_since_1970, Period period) {
    const long double microseconds =
        std::floor(ticks_since_1970 * (1e6L * period.numerator) / period.denominator);
    const long double seconds = std::floor(microseconds / 1e6L);
    // Past this, the year does not fit in an int.
    if (!(std::fabs(seconds) < 1e16L)) {
        write(printer, "<date out of range>");
        return;
    }
    const auto days = static_cast<long long>(std::floor(seconds / 86400));
    const auto time = static_cast<int>(seconds - 86400.0L * days);
    write_day(printer, days);
    char text[48];
    std::snprintf(text, sizeof text, " %02d:%02d:%02d", time / 3600, time / 60 % 60, time % 60);
    write(printer, text);
    const auto fraction = static_cast<int>(microseconds - seconds * 1e6L);
    if (fraction != 0) {
        std::snprintf(text, sizeof text, ".%06d", fraction);
        write(printer, text);
    }
}

} // namespace values
} // namespace livecpp
