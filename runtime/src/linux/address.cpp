// Asks the kernel what can be read, and for pages.
#include "../address.h"

#include <cerrno>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): null unless the host has AddressSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void* __asan_region_is_poisoned(void*, size_t);

namespace livecpp {
namespace detail {

size_t page_size() { return static_cast<size_t>(getpagesize()); }

bool is_mapped(uintptr_t address) {
    // The kernel copies the signal set in before it rejects the operation, so the error tells.
    const int caller_errno = errno;
    const uintptr_t page = page_of(address);
    const bool mapped = page != 0 && syscall(SYS_rt_sigprocmask, -1L, page, nullptr, sizeof(uint64_t)) != 0 &&
                        errno == EINVAL;
    errno = caller_errno;
    return mapped;
}

bool is_poisoned(uintptr_t address, size_t size) {
    return __asan_region_is_poisoned && __asan_region_is_poisoned(pointer_to<void>(address), size);
}

uintptr_t allocate_pages(size_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? 0 : reinterpret_cast<uintptr_t>(pages);
}

bool protect_pages(uintptr_t start, size_t size, Access access) {
    const int write = access == Access::execute ? 0 : PROT_WRITE;
    const int execute = access == Access::write ? 0 : PROT_EXEC;
    return mprotect(pointer_to<void>(start), size, PROT_READ | write | execute) == 0;
}

} // namespace detail
} // namespace livecpp
