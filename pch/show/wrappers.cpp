// Follows a smart pointer.
#include "wrappers.h"

#include <cstdint>

namespace livecpp {
namespace values {

void write_pointee(Printer& printer, Erased pointee) {
    const void* address = const_cast<const void*>(pointee.address);
    write_pointer(printer, reinterpret_cast<std::uintptr_t>(address));
    if (address != nullptr && !is_full(printer) && livecpp_readable(address, 1)) {
        write(printer, " -> ");
        pointee.format(printer, address);
    }
}

} // namespace values
} // namespace livecpp
