// Writes characters and strings as C++ literals, in UTF-8.
#include "text.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <locale>

#include "scalars.h"

namespace livecpp {
namespace values {
namespace {

constexpr std::size_t max_units_shown = 2000;
// How far to look for the end of a C string, in order to count what was cut.
constexpr std::size_t max_units_counted = 1 << 20;
constexpr std::size_t smallest_page = 4096;

struct EncodingFacts {
    const char* prefix;
    std::size_t unit_size;
};

EncodingFacts facts_of(Text text) {
    static const EncodingFacts facts[] = {{"", 1}, {"u8", 1}, {"u", 2}, {"U", 4}, {"L", sizeof(wchar_t)}};
    return facts[static_cast<int>(text.encoding)];
}

const char* address_of_unit(Text text, std::size_t index) {
    return static_cast<const char*>(text.data) + index * facts_of(text).unit_size;
}

char32_t unit_at(Text text, std::size_t index) {
    const char* address = address_of_unit(text, index);
    switch (facts_of(text).unit_size) {
    case 1:
        return static_cast<unsigned char>(*address);
    case 2:
        return *reinterpret_cast<const char16_t*>(address);
    default:
        char32_t unit = 0;
        std::memcpy(&unit, address, sizeof unit);
        return unit;
    }
}

// The standard library's only conversions that ignore the host's locale, deprecated with no successor.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
template <class Unit> const std::codecvt<Unit, char, std::mbstate_t>& utf8_codec() {
    return std::use_facet<std::codecvt<Unit, char, std::mbstate_t>>(std::locale::classic());
}
#pragma GCC diagnostic pop

template <class Unit> std::size_t encode(const Unit* units, std::size_t count, char (&utf8)[5]) {
    std::mbstate_t state{};
    const Unit* read = units;
    char* written = utf8;
    utf8_codec<Unit>().out(state, units, units + count, read, utf8, utf8 + 4, written);
    return static_cast<std::size_t>(read - units);
}

// Puts the character at `index` into `utf8`. Returns its length in units, or 0 if it is malformed.
std::size_t read_character(Text text, std::size_t index, char (&utf8)[5]) {
    const char* address = address_of_unit(text, index);
    const std::size_t left = text.size - index;
    const char32_t unit = unit_at(text, index);
    const bool is_surrogate = unit >= 0xd800 && unit <= 0xdfff;
    if (facts_of(text).unit_size == 1) {
        std::mbstate_t state{};
        const auto size =
            static_cast<std::size_t>(utf8_codec<char32_t>().length(state, address, address + left, 1));
        std::memcpy(utf8, address, size);
        return size;
    }
    if (is_surrogate) {
        const bool may_be_pair = text.encoding == Encoding::utf16 && left >= 2;
        return may_be_pair ? encode(reinterpret_cast<const char16_t*>(address), 2, utf8) : 0;
    }
    return encode(&unit, 1, utf8);
}

// Writes the character at `index`, and returns its length in units.
std::size_t write_escaped(Printer& printer, Text text, std::size_t index, char quote) {
    const char32_t unit = unit_at(text, index);
    const char special[] = {'\0', '\a', '\b', '\f', '\n', '\r', '\t', '\v', '\\', quote};
    const char letters[] = {'0', 'a', 'b', 'f', 'n', 'r', 't', 'v', '\\', quote};
    for (std::size_t i = 0; i < sizeof special; ++i) {
        if (unit == static_cast<char32_t>(special[i])) {
            const char escape[] = {'\\', letters[i], '\0'};
            write(printer, escape);
            return 1;
        }
    }
    char utf8[5] = {};
    const bool is_control = unit < 0x20 || (unit >= 0x7f && unit < 0xa0);
    const std::size_t size = is_control ? 0 : read_character(text, index, utf8);
    if (size == 0) {
        char escape[12];
        std::snprintf(escape, sizeof escape, "\\x%02x", static_cast<unsigned>(unit));
        write(printer, escape);
        return 1;
    }
    write(printer, utf8);
    return size;
}

// Returns how many units it showed.
std::size_t write_quoted(Printer& printer, Text text, const char* quote) {
    write(printer, facts_of(text).prefix);
    write(printer, quote);
    std::size_t index = 0;
    while (index < std::min(text.size, max_units_shown)) {
        index += write_escaped(printer, text, index, *quote);
    }
    write(printer, quote);
    return index;
}

void write_unreadable(Printer& printer, Text text) {
    write_pointer(printer, reinterpret_cast<std::uintptr_t>(text.data));
    write(printer, text.data == nullptr ? "" : " <unreadable>");
}

bool is_readable(Text text, std::size_t index, std::size_t count) {
    return livecpp_readable(address_of_unit(text, index), count * facts_of(text).unit_size);
}

// Asks about each page only once.
bool can_read_next(Text text, std::size_t index) {
    const auto last_byte = reinterpret_cast<std::uintptr_t>(address_of_unit(text, index + 1)) - 1;
    const bool enters_page = index == 0 || last_byte % smallest_page < facts_of(text).unit_size;
    return !enters_page || is_readable(text, index, 1);
}

} // namespace

void write_character(Printer& printer, Text character) { write_quoted(printer, character, "'"); }

void write_string(Printer& printer, Text text) {
    // The last character shown may extend three units past the limit.
    if (text.size != 0 && !is_readable(text, 0, std::min(text.size, max_units_shown + 3))) {
        write_unreadable(printer, text);
        return;
    }
    const std::size_t shown = write_quoted(printer, text, "\"");
    if (shown < text.size) {
        write_cut(printer, text.size - shown);
    }
}

void write_c_string(Printer& printer, Text text) {
    const std::size_t bound = text.size;
    std::size_t size = 0;
    for (; size < bound; ++size) {
        if (size == max_units_counted || !can_read_next(text, size)) {
            if (size == 0) {
                write_unreadable(printer, text);
            } else {
                write_quoted(printer, Text{text.data, size, text.encoding}, "\"");
                write_cut(printer, unknown_count);
            }
            return;
        }
        if (unit_at(text, size) == 0) {
            break;
        }
    }
    write_string(printer, Text{text.data, size, text.encoding});
}

void write_verbatim(Printer& printer, const std::string& text) {
    std::mbstate_t state{};
    std::size_t shown = text.size();
    if (shown > max_units_shown) {
        const char* data = text.data();
        shown = static_cast<std::size_t>(
            utf8_codec<char32_t>().length(state, data, data + shown, max_units_shown));
    }
    for (std::size_t i = 0; i < shown; ++i) {
        const char byte[] = {text[i], '\0'};
        write(printer, text[i] == '\0' ? "\\0" : byte);
    }
    if (shown < text.size()) {
        write_cut(printer, text.size() - shown);
    }
}

} // namespace values
} // namespace livecpp
