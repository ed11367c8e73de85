// Loads plugins and remembers where each one lies.
#include "plugins.h"

#include "loader.h"

#include <algorithm>
#include <atomic>

namespace livecpp {
namespace detail {
namespace {

std::atomic<const Plugin*> latest_plugin(nullptr);

const Plugin* plugin_with(uint64_t id) {
    const Plugin* plugin = latest_plugin;
    while (plugin && plugin->id != id)
        plugin = plugin->earlier;
    return plugin;
}

} // namespace

bool load_plugin(uint64_t id, const std::string& path, std::string& error) {
    if (plugin_with(id)) {
        error = "the host already has a plugin numbered " + std::to_string(id);
        return false;
    }
    Plugin plugin = {id, 0, {0, 0}, {0, 0}, {0, 0}, latest_plugin};
    if (!open_plugin(path, plugin, error))
        return false;
    latest_plugin = new Plugin(plugin);
    return true;
}

void widen(Range& range, Range part) {
    range.begin = range.end == 0 ? part.begin : std::min(range.begin, part.begin);
    range.end = std::max(range.end, part.end);
}

uint64_t next_plugin_id() {
    uint64_t next = 0;
    for (const Plugin* plugin = latest_plugin; plugin; plugin = plugin->earlier)
        next = std::max(next, plugin->id + 1);
    return next;
}

const Plugin* plugin_at(uintptr_t address) {
    const Plugin* plugin = latest_plugin;
    while (plugin && !plugin->image.contains(address))
        plugin = plugin->earlier;
    return plugin;
}

uintptr_t address_of(Place place) {
    if (place.plugin == no_plugin)
        return place.offset;
    const Plugin* plugin = plugin_with(place.plugin);
    return plugin && plugin->image.contains(plugin->base + place.offset) ? plugin->base + place.offset : 0;
}

bool is_code(Place place) {
    const Plugin* plugin = plugin_with(place.plugin);
    return plugin && plugin->code.contains(plugin->base + place.offset);
}

bool is_writable(Place place, uint64_t size) {
    const Plugin* plugin = plugin_with(place.plugin);
    const uintptr_t start = address_of(place);
    return plugin && plugin->data.contains(start) && size <= plugin->data.end - start;
}

} // namespace detail
} // namespace livecpp
