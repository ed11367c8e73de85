// Writes the name of a described class's field.
#include "described.h"

#include <string>

bool livecpp::values::begin_field(Printer& printer, List& list, const char* name) {
    if (list.is_cut() || !list.next()) {
        return false;
    }
    write(printer, ("." + std::string(name) + " = ").c_str());
    return true;
}
