// Writes numbers and pointers.
#include "scalars.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <limits>

namespace livecpp {
namespace values {

// Divides 32 bits at a time: Microsoft's libraries have no division of 128, and printf has no such
// conversion.
static void write_magnitude(Printer& printer, unsigned long long high, unsigned long long low) {
    const unsigned long long upper = (high % 10) << 32U | low >> 32U;
    const unsigned long long lower = (upper % 10) << 32U | (low & 0xffffffffU);
    if (high != 0 || low >= 10) {
        write_magnitude(printer, high / 10, (upper / 10) << 32U | lower / 10);
    }
    const char digit[] = {static_cast<char>('0' + lower % 10), '\0'};
    write(printer, digit);
}

void write_number(Printer& printer, bool value) { write(printer, value ? "true" : "false"); }
void write_number(Printer& printer, int value) { write_number(printer, static_cast<long long>(value)); }
void write_number(Printer& printer, unsigned value) { write_magnitude(printer, 0, value); }
void write_number(Printer& printer, long value) { write_number(printer, static_cast<long long>(value)); }
void write_number(Printer& printer, unsigned long value) { write_magnitude(printer, 0, value); }
void write_number(Printer& printer, unsigned long long value) { write_magnitude(printer, 0, value); }

void write_number(Printer& printer, long long value) {
    const auto bits = static_cast<unsigned long long>(value);
    write(printer, value < 0 ? "-" : "");
    write_magnitude(printer, 0, value < 0 ? 0 - bits : bits);
}

#ifdef __SIZEOF_INT128__
void write_number(Printer& printer, Int128 value) {
    const auto bits = static_cast<Uint128>(value);
    write(printer, value < 0 ? "-" : "");
    write_number(printer, value < 0 ? -bits : bits);
}

void write_number(Printer& printer, Uint128 value) {
    write_magnitude(printer, static_cast<unsigned long long>(value >> 64U),
                    static_cast<unsigned long long>(value));
}
#endif

// The fewest digits that read back as the same value. std::to_chars would need C++17.
template <class T> static void write_floating(Printer& printer, T value, T (*parse)(const char*, char**)) {
    using Limits = std::numeric_limits<T>;
    char text[48];
    int size = 0;
    for (int digits = Limits::digits10; digits <= Limits::max_digits10; ++digits) {
        size = std::snprintf(text, sizeof text, "%.*Lg", digits, static_cast<long double>(value));
        if (parse(text, nullptr) == value) {
            break;
        }
    }
    std::replace(text, text + size, ',', '.'); // The host's locale may have a decimal comma.
    write(printer, text);
}

void write_number(Printer& printer, float value) { write_floating(printer, value, std::strtof); }
void write_number(Printer& printer, double value) { write_floating(printer, value, std::strtod); }
void write_number(Printer& printer, long double value) { write_floating(printer, value, std::strtold); }

void write_pointer(Printer& printer, std::uintptr_t address) {
    char text[24];
    std::snprintf(text, sizeof text, "0x%" PRIxPTR, address);
    write(printer, address == 0 ? "nullptr" : text);
}

} // namespace values
} // namespace livecpp
