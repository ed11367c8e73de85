// The form of a class whose fields the prompt has looked up in the host's debug information.
#pragma once

#include "printer.h"

namespace livecpp {
namespace values {

// The prompt specialises this with a `write` that lists the fields.
template <class T> struct Described {};

// Writes `.name = `, and returns false if the list is cut before it.
bool begin_field(Printer& printer, List& list, const char* name);

// The cast reaches a private base too.
template <class T, class Field, class Owner>
static inline void write_field(Printer& printer, List& list, const char* name, const T& object,
                               Field Owner::* field) {
    if (values::begin_field(printer, list, name)) {
        values::format(printer, ((const Owner&)object).*field); // NOLINT(*-cstyle-cast)
    }
}

inline namespace own LIVECPP_PER_PLUGIN {

struct DescribedForm {
    template <class T>
    static auto write(Printer& printer, const T& object) -> decltype(Described<T>::write(printer, object)) {
        Described<T>::write(printer, object);
    }
};

} // namespace own LIVECPP_PER_PLUGIN

} // namespace values
} // namespace livecpp
