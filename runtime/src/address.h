// Addresses in the host.
#ifndef LIVECPP_ADDRESS_H
#define LIVECPP_ADDRESS_H

#include <cstddef>
#include <cstdint>

namespace livecpp {
namespace detail {

struct Range {
    uintptr_t begin;
    uintptr_t end;
    bool contains(uintptr_t address) const { return begin <= address && address < end; }
};

template <typename T> T* pointer_to(uintptr_t address) {
    return reinterpret_cast<T*>(address); // NOLINT(performance-no-int-to-ptr)
}

/// The start of the page that holds `address`.
uintptr_t page_of(uintptr_t address);
size_t page_size();

/// Whether reading there would not fault. Safe in a signal handler.
bool is_mapped(uintptr_t address);

} // namespace detail
} // namespace livecpp

#endif
