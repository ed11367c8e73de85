// Writes a struct's fields, and reads their names out of what the compiler offers.
#include "fields.h"

#include <cstdarg>
#include <cstring>
#include <string>

namespace livecpp {
namespace values {

FieldList::FieldList(Printer& target, const FieldNames& known_names, std::size_t count)
    : printer(target), names(known_names.count == count ? &known_names : nullptr), list(target, count) {}

void FieldList::add(Erased field) {
    is_cut = is_cut || !list.next();
    if (is_cut) {
        return;
    }
    if (names != nullptr) {
        const FieldNames::Name name = names->names[index++];
        write(printer, ("." + std::string(name.start, name.size) + " = ").c_str());
    }
    field.format(printer, field.address);
}

#if defined(__clang__)

// A field is announced with its indentation, type and name. Those of nested structs are indented further.
void add_dumped_name(FieldNames* names, const char* format, ...) {
    const char announcement[] = "%s%s %s ";
    if (std::strncmp(format, announcement, sizeof announcement - 1) != 0) {
        return;
    }
    std::va_list arguments;
    va_start(arguments, format);
    const char* indentation = va_arg(arguments, const char*);
    static_cast<void>(va_arg(arguments, const char*));
    const char* name = va_arg(arguments, const char*);
    va_end(arguments);
    if (std::strcmp(indentation, "  ") == 0 && names->count < max_fields) {
        names->names[names->count++] = {name, std::strlen(name)};
    }
}

#elif __cpp_nontype_template_args >= 201911L && !defined(LIVECPP_BY_MSVC)

// The signature ends like `Field = (& unborn<Point>.Unborn<Point>::aggregate.Point::x)]`.
void add_spelled_name(FieldNames& names, const char* signature) {
    const std::string_view text = signature;
    const std::size_t last = text.find_last_not_of(")]");
    const std::size_t start = text.find_last_of(":.", last) + 1;
    if (text.find("::aggregate.") != std::string_view::npos) {
        names.names[names.count++] = {signature + start, last + 1 - start};
    }
}

#endif

} // namespace values
} // namespace livecpp
