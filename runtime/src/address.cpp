// Asks the kernel what can be read, for the runtime and for the code that prints values.
#include "address.h"

#include <livecpp/livecpp.h>

#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): null unless the host has AddressSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void* __asan_region_is_poisoned(void*, size_t);

namespace livecpp {
namespace detail {

size_t page_size() { return static_cast<size_t>(getpagesize()); }

uintptr_t page_of(uintptr_t address) { return address - address % page_size(); }

bool is_mapped(uintptr_t address) {
    // The kernel copies the signal set in before it rejects the operation, so the error tells.
    const int caller_errno = errno;
    const uintptr_t page = page_of(address);
    const bool mapped = page != 0 && syscall(SYS_rt_sigprocmask, -1L, page, nullptr, sizeof(uint64_t)) != 0 &&
                        errno == EINVAL;
    errno = caller_errno;
    return mapped;
}

extern "C" LIVECPP_EXPORT bool livecpp_readable(const void* start, size_t size) {
    const auto begin = reinterpret_cast<uintptr_t>(start);
    if (begin + size < begin)
        return false;
    for (uintptr_t address = begin; address < begin + size; address = page_of(address) + page_size())
        if (!is_mapped(address))
            return false;
    return !__asan_region_is_poisoned || !__asan_region_is_poisoned(pointer_to<void>(begin), size);
}

} // namespace detail
} // namespace livecpp
