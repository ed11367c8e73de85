// Chooses where a plugin will lie. The loader takes no address, but honours the one in a file that does not
// ask for a random one.
#include "link_table.h"

#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const uintptr_t granularity = 65536;
const uintptr_t near_range = uintptr_t{1} << 31U;

/// Zero if there is no room.
uintptr_t find_room(size_t size) {
    const auto executable = reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr));
    static uintptr_t next = executable;
    MEMORY_BASIC_INFORMATION region = {};
    for (uintptr_t start = next; start + size <= executable + near_range &&
                                 VirtualQuery(pointer_to<void>(start), &region, sizeof region) != 0;) {
        if (region.State == MEM_FREE && region.RegionSize >= size)
            return next = start;
        start = (start + region.RegionSize + granularity - 1) / granularity * granularity;
    }
    return 0;
}

/// Zero for what takes no room in the file.
uintptr_t in_file(uintptr_t file, uint32_t position) {
    for (const IMAGE_SECTION_HEADER& section : sections_of(file))
        if (position - section.VirtualAddress < section.SizeOfRawData)
            return file + section.PointerToRawData + (position - section.VirtualAddress);
    return 0;
}

void rebase(uintptr_t file) {
    auto& header =
        *pointer_to<IMAGE_OPTIONAL_HEADER64>(reinterpret_cast<uintptr_t>(&headers_of(file).OptionalHeader));
    const IMAGE_SECTION_HEADER* table = link_table_section(file);
    const uintptr_t base = table ? find_room(header.SizeOfImage) : 0;
    if (base == 0)
        return;
    const auto shift = [&](uint32_t position) {
        uintptr_t address = 0;
        if (void* place = pointer_to<void>(in_file(file, position))) {
            std::memcpy(&address, place, sizeof address);
            address += base - header.ImageBase;
            std::memcpy(place, &address, sizeof address);
        }
    };
    const IMAGE_DATA_DIRECTORY& relocations = header.DataDirectory[IMAGE_DIRECTORY_ENTRY_BASERELOC];
    for (uint32_t done = 0; done < relocations.Size;) {
        const auto* block =
            pointer_to<IMAGE_BASE_RELOCATION>(in_file(file, relocations.VirtualAddress + done));
        const auto* entries = reinterpret_cast<const uint16_t*>(block);
        for (size_t index = sizeof *block / 2; index < block->SizeOfBlock / 2; ++index)
            if (entries[index] >> 12U == IMAGE_REL_BASED_DIR64)
                shift(block->VirtualAddress + (entries[index] & 0xfffU));
        done += block->SizeOfBlock;
    }
    for (const uint32_t position : LinkTable(file + table->PointerToRawData).debug_addresses())
        shift(position);
    header.ImageBase = base;
    header.DllCharacteristics &= static_cast<WORD>(~IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE);
}

} // namespace

bool move_near_host(const std::wstring& path) {
    // This fails for a DLL that is in use.
    HANDLE file = CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ, nullptr,
                              OPEN_EXISTING, 0, nullptr);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    HANDLE mapping = CreateFileMappingW(file, nullptr, PAGE_READWRITE, 0, 0, nullptr);
    void* view = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0) : nullptr;
    if (view) {
        rebase(reinterpret_cast<uintptr_t>(view));
        UnmapViewOfFile(view);
    }
    if (mapping)
        CloseHandle(mapping);
    CloseHandle(file);
    return view != nullptr;
}

} // namespace detail
} // namespace livecpp
