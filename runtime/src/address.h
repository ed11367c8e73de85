// Addresses in the host.
#ifndef LIVECPP_ADDRESS_H
#define LIVECPP_ADDRESS_H

#include <atomic>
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

/// One store that other threads see whole, and after all earlier ones.
template <typename T> void publish(uintptr_t address, T value) {
    pointer_to<std::atomic<T>>(address)->store(value);
}

/// The start of the page that holds `address`.
uintptr_t page_of(uintptr_t address);
size_t page_size();

/// Whether reading there would not fault. Safe in a signal handler.
bool is_mapped(uintptr_t address);
/// Whether a sanitizer would object to reading there.
bool is_poisoned(uintptr_t address, size_t size);

enum class Access : uint8_t { write, execute, write_and_execute };

/// Writable, and never freed. Zero on failure.
uintptr_t allocate_pages(size_t size);
/// `start` is the start of a page. It stays readable.
bool protect_pages(uintptr_t start, size_t size, Access access);

} // namespace detail
} // namespace livecpp

#endif
