// Tells what can be read, for the code that prints values.
#include "address.h"

#include <livecpp/livecpp.h>

namespace livecpp {
namespace detail {

uintptr_t page_of(uintptr_t address) { return address - address % page_size(); }

extern "C" LIVECPP_EXPORT bool livecpp_readable(const void* start, size_t size) {
    const auto begin = reinterpret_cast<uintptr_t>(start);
    if (begin + size < begin)
        return false;
    for (uintptr_t address = begin; address < begin + size; address = page_of(address) + page_size())
        if (!is_mapped(address))
            return false;
    return !is_poisoned(begin, size);
}

} // namespace detail
} // namespace livecpp
