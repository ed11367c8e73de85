// Asks the kernel for pages.
#include "../address.h"

#include <sys/mman.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

size_t page_size() { return static_cast<size_t>(getpagesize()); }

uintptr_t allocate_pages(size_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? 0 : reinterpret_cast<uintptr_t>(pages);
}

bool protect_pages(uintptr_t start, size_t size, Access access) {
    const int write = access == Access::execute ? 0 : PROT_WRITE;
    const int execute = access == Access::write ? 0 : PROT_EXEC;
    // Some processors fetch code through a cache of its own.
    if (access == Access::execute)
        __builtin___clear_cache(pointer_to<char>(start), pointer_to<char>(start + size));
    return mprotect(pointer_to<void>(start), size, PROT_READ | write | execute) == 0;
}

} // namespace detail
} // namespace livecpp
