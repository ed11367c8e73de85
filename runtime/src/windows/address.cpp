// Asks Windows what can be read, and for pages.
#include "../address.h"

#include "system.h"

#include <cstring>

namespace livecpp {
namespace detail {

size_t page_size() { return 4096; }

bool is_mapped(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = {};
    VirtualQuery(pointer_to<void>(address), &region, sizeof region);
    return region.State == MEM_COMMIT && (region.Protect & (PAGE_NOACCESS | PAGE_GUARD)) == 0;
}

bool is_poisoned(uintptr_t, size_t) { return false; }

uintptr_t allocate_pages(size_t size) {
    return reinterpret_cast<uintptr_t>(VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

bool protect_pages(uintptr_t start, size_t size, Access access) {
    const DWORD executable = access == Access::execute ? PAGE_EXECUTE_READ : PAGE_EXECUTE_READWRITE;
    DWORD before = 0;
    return VirtualProtect(pointer_to<void>(start), size,
                          access == Access::write ? PAGE_READWRITE : executable, &before) != 0;
}

bool is_executable(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = {};
    VirtualQuery(pointer_to<void>(address), &region, sizeof region);
    return (region.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)) != 0;
}

bool overwrite(uintptr_t address, const void* value, size_t size) {
    void* place = pointer_to<void>(address);
    if (std::memcmp(place, value, size) == 0)
        return true;
    // Other threads may be running code in that page.
    DWORD protection = is_executable(address) ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE;
    if (VirtualProtect(place, size, protection, &protection) == 0)
        return false;
    std::memcpy(place, value, size);
    VirtualProtect(place, size, protection, &protection);
    return true;
}

} // namespace detail
} // namespace livecpp
