// Writes units of time and dates, spelled as C++20 streams spell them.
#include "chrono.h"

#include <cmath>
#include <cstdio>
#include <ctime>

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

void write_date(Printer& printer, long double ticks_since_1970, Period period) {
    const long double microseconds =
        std::floor(ticks_since_1970 * (1e6L * period.numerator) / period.denominator);
    const long double seconds = std::floor(microseconds / 1e6L);
    // Past this, the year does not fit in std::tm.
    if (!(std::fabs(seconds) < 1e16L)) {
        write(printer, "<date out of range>");
        return;
    }
    const auto time = static_cast<std::time_t>(seconds);
    std::tm date{};
    gmtime_r(&time, &date);
    char text[48];
    std::strftime(text, sizeof text, "%F %T", &date);
    write(printer, text);
    const auto fraction = static_cast<int>(microseconds - seconds * 1e6L);
    if (fraction != 0) {
        std::snprintf(text, sizeof text, ".%06d", fraction);
        write(printer, text);
    }
}

} // namespace values
} // namespace livecpp
