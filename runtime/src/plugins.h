// The plugins in the host. None is ever unloaded, so any thread or signal handler may look them up.
#ifndef LIVECPP_PLUGINS_H
#define LIVECPP_PLUGINS_H

#include "address.h"

#include <string>

namespace livecpp {
namespace detail {

const uint64_t no_plugin = UINT32_MAX;

/// A virtual address in a plugin's file, or with `no_plugin` an address in the host.
struct Place {
    uint64_t plugin;
    uint64_t offset;
};

struct Plugin {
    uint64_t id;
    uintptr_t base;
    Range image;
    Range code;
    Range data;
    const Plugin* earlier;
};

/// Makes `range`, which may be empty, cover `part` too.
void widen(Range& range, Range part);

/// The submissions of a batch share a file. Each has its own id, and the latest owns what the file registers.
bool load_plugin(uint64_t id, const std::string& path, std::string& error);
uint64_t next_plugin_id();
const Plugin* plugin_at(uintptr_t address);

/// Zero for a place that no loaded plugin has.
uintptr_t address_of(Place place);
bool is_code(Place place);
bool is_writable(Place place, uint64_t size);

} // namespace detail
} // namespace livecpp

#endif
