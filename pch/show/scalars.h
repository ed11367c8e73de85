// The forms of numbers, characters, pointers and addresses.
#pragma once

#include <cstdint>

#include "printer.h"
#include "text.h"

namespace livecpp {
namespace values {

#ifdef __SIZEOF_INT128__
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;
void write_number(Printer& printer, Int128 value);
void write_number(Printer& printer, Uint128 value);
#endif

// Narrower integers are promoted to int, so uint8_t prints as a number.
void write_number(Printer& printer, bool value);
void write_number(Printer& printer, int value);
void write_number(Printer& printer, unsigned value);
void write_number(Printer& printer, long value);
void write_number(Printer& printer, unsigned long value);
void write_number(Printer& printer, long long value);
void write_number(Printer& printer, unsigned long long value);
void write_number(Printer& printer, float value);
void write_number(Printer& printer, double value);
void write_number(Printer& printer, long double value);

void write_pointer(Printer& printer, std::uintptr_t address);

inline namespace own LIVECPP_PER_PLUGIN {

struct NumberForm {
    template <class T, class = If<!std::is_pointer<T>::value && !std::is_member_pointer<T>::value &&
                                  !Character<T>::value>>
    static auto write(Printer& printer, T value) -> decltype(write_number(printer, value)) {
        write_number(printer, value);
    }

    template <class T> static If<Character<T>::value> write(Printer& printer, T value) {
        write_character(printer, Text{&value, 1, Character<T>::encoding});
    }
};

struct PointerForm {
    template <class T> static void write(Printer& printer, T* const volatile& pointer) {
        write_pointer(printer, reinterpret_cast<std::uintptr_t>(pointer));
    }

    template <class T> static If<std::is_same<T, std::nullptr_t>::value> write(Printer& printer, T) {
        write_pointer(printer, 0);
    }
};

// For a value of which nothing else is known.
struct AddressForm {
    template <class T> static void write(Printer& printer, T& value) {
        values::write(printer, "@");
        write_pointer(printer, reinterpret_cast<std::uintptr_t>(__builtin_addressof(value)));
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
