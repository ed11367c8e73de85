// The table that cli/binary/coff/links.rs puts in each plugin. It starts with the number of 32-bit words in
// each of five lists: links, initialisers, sites, destroyers, and the addresses in debug information.
#ifndef LIVECPP_WINDOWS_LINK_TABLE_H
#define LIVECPP_WINDOWS_LINK_TABLE_H

#include "system.h"

namespace livecpp {
namespace detail {

/// Positions are offsets in the loaded DLL.
struct Link {
    uint32_t slot;
    uint32_t thunk;
    /// Zero if the slot is right as it is.
    uint32_t source;
    /// The source is an entry of the import table.
    uint32_t is_pointer;
};

/// A place in code or data that holds a link's address.
struct Site {
    uint32_t position;
    uint32_t link;
    int32_t addend;
    /// Else it holds a 32-bit distance.
    uint32_t is_wide;
};

/// A function that the plugin passes to atexit, and the link of the variable that it destroys.
struct Destroyer {
    uint32_t function;
    uint32_t link;
};

class LinkTable {
public:
    explicit LinkTable(uintptr_t start) : words(pointer_to<uint32_t>(start)) {}
    Rows<Link> links() const { return list<Link>(0); }
    Rows<Site> sites() const { return list<Site>(2); }
    Rows<Destroyer> destroyers() const { return list<Destroyer>(3); }
    Rows<uint32_t> debug_addresses() const { return list<uint32_t>(4); }

private:
    template <typename Row> Rows<Row> list(size_t index) const {
        const uint32_t* start = words + 5;
        for (size_t earlier = 0; earlier < index; ++earlier)
            start += words[earlier];
        return {reinterpret_cast<const Row*>(start), reinterpret_cast<const Row*>(start + words[index])};
    }

    const uint32_t* words;
};

/// Null if the DLL has none. `image` may also be the start of its file.
const IMAGE_SECTION_HEADER* link_table_section(uintptr_t image);

/// Fills the slots and sites of a plugin that has just been loaded. False if some data is out of its reach.
bool settle_links(uintptr_t image);

/// Edits a DLL that is not loaded yet, so that it will lie within 2 GB of the executable and the other
/// plugins.
bool move_near_host(const std::wstring& path);

} // namespace detail
} // namespace livecpp

#endif
