// Asks the kernel what can be read.
#include "../address.h"

#include <cerrno>
#include <csignal>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): null unless the host has AddressSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void* __asan_region_is_poisoned(void*, size_t);

namespace livecpp {
namespace detail {

bool is_mapped(uintptr_t address) {
    // The kernel copies the action in before it rejects the signal, so the error tells. So does qemu.
    const int caller_errno = errno;
    const uintptr_t page = page_of(address);
    const bool mapped = page != 0 &&
                        syscall(SYS_rt_sigaction, SIGKILL, page, nullptr, sizeof(uint64_t)) != 0 &&
                        errno == EINVAL;
    errno = caller_errno;
    return mapped;
}

bool is_poisoned(uintptr_t address, size_t size) {
    return __asan_region_is_poisoned && __asan_region_is_poisoned(pointer_to<void>(address), size);
}

} // namespace detail
} // namespace livecpp
