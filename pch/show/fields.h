// The form of a plain struct: field by field.
#pragma once

#include "field_count.h"
#include "field_names.h"
#include "printer.h"

namespace livecpp {
namespace values {

// Writes the fields that it is given with commas, as `{ .x = 1, .y = 2 }`, or `{ 1, 2 }` without names.
struct FieldList {
    FieldList(Printer& target, const FieldNames& known_names, std::size_t count);
    void add(Erased field);

    Printer& printer;
    const FieldNames* names; // Null unless every field has one.
    List list;
    std::size_t index = 0;
    bool is_cut = false;
};

// The same two ways to take a value as in show.h, and for the same reasons.
template <class T> static inline If<IsNumber<T>::value, FieldList&> operator,(FieldList& fields, T field) {
    fields.add(values::erase<const T>(field));
    return fields;
}
template <class T>
static inline If<!IsNumber<T>::value, FieldList&> operator,(FieldList& fields, const T& field) {
    fields.add(values::erase(field));
    return fields;
}

inline namespace own LIVECPP_PER_PLUGIN {

struct FieldsForm {
    template <class T, std::size_t = sizeof(T), std::size_t Count = FieldCount<T>::value>
    static If<Count != unknown_count> write(Printer& printer, const T& aggregate) {
        FieldNames names;
        values::find_field_names<Count>(names, aggregate);
        FieldList fields(printer, names, Count);
        Shape<Count>::visit(aggregate, fields);
        fields.list.close();
    }
};

} // namespace own LIVECPP_PER_PLUGIN

} // namespace values
} // namespace livecpp
