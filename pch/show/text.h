// The forms of strings, of any character type.
#pragma once

#include "../dialect.h"

#include <string>
#if LIVECPP_STANDARD >= 201703L
#include <string_view>
#endif

#include "printer.h"

extern "C" bool livecpp_readable(const void* address, std::size_t size);

namespace livecpp {
namespace values {

enum class Encoding : unsigned char { narrow, utf8, utf16, utf32, wide };

struct Text {
    const void* data;
    std::size_t size; // In code units.
    Encoding encoding;
};

// Each of these quotes and escapes the text, and reads only memory that is readable.
void write_character(Printer& printer, Text character);
void write_string(Printer& printer, Text text);
// Stops at the first NUL, or after `text.size` units, which may be `unknown_count`.
void write_c_string(Printer& printer, Text text);

// Writes what the user's own code made of a value: cut when long, but not quoted.
void write_verbatim(Printer& printer, const std::string& text);

template <Encoding E> struct EncodedAs : std::true_type {
    static constexpr Encoding encoding = E;
};
template <class T> struct Character : std::false_type {};
template <> struct Character<char> : EncodedAs<Encoding::narrow> {};
template <> struct Character<char16_t> : EncodedAs<Encoding::utf16> {};
template <> struct Character<char32_t> : EncodedAs<Encoding::utf32> {};
template <> struct Character<wchar_t> : EncodedAs<Encoding::wide> {};
#ifdef __cpp_char8_t
template <> struct Character<char8_t> : EncodedAs<Encoding::utf8> {};
#endif

// Only these exact templates: a class derived from one may have an operator<< of its own.
template <class T> struct StringOf {};
template <class C, class Traits, class Allocator>
struct StringOf<std::basic_string<C, Traits, Allocator>> : Character<C> {};
#if LIVECPP_STANDARD >= 201703L
template <class C, class Traits> struct StringOf<std::basic_string_view<C, Traits>> : Character<C> {};
#endif

inline namespace own LIVECPP_PER_PLUGIN {

struct StringForm {
    template <class T> static If<StringOf<T>::value> write(Printer& printer, const T& text) {
        write_string(printer, Text{text.data(), text.size(), StringOf<T>::encoding});
    }
};

struct CStringForm {
    template <class C, std::size_t N>
    static If<Character<C>::value> write(Printer& printer, const C (&text)[N]) {
        write_c_string(printer, Text{text, N, Character<C>::encoding});
    }

    template <class T, class C = typename std::remove_const<typename std::remove_pointer<T>::type>::type>
    static If<std::is_pointer<T>::value && Character<C>::value> write(Printer& printer, const T& text) {
        write_c_string(printer, Text{text, unknown_count, Character<C>::encoding});
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
