// Writes lists whose items are already in memory.
#include "ranges.h"

namespace livecpp {
namespace values {

void write_array(Printer& printer, Erased first, std::size_t count, std::size_t stride) {
    List list(printer, count);
    for (std::size_t i = 0; i < count && list.next(); ++i) {
        first.format(printer, static_cast<const volatile char*>(first.address) + i * stride);
    }
    list.close();
}

void write_list(Printer& printer, const Erased* items, std::size_t count) {
    List list(printer, count);
    for (std::size_t i = 0; i < count && list.next(); ++i) {
        items[i].format(printer, items[i].address);
    }
    list.close();
}

} // namespace values
} // namespace livecpp
