// Loads plugins and remembers where each one lies.
#include "plugins.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <link.h>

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

void widen(Range& range, Range part) {
    range.begin = range.end == 0 ? part.begin : std::min(range.begin, part.begin);
    range.end = std::max(range.end, part.end);
}

int measure_segments(dl_phdr_info* module, size_t, void* argument) {
    Plugin& plugin = *static_cast<Plugin*>(argument);
    if (module->dlpi_addr != plugin.base)
        return 0;
    for (size_t index = 0; index < module->dlpi_phnum; ++index) {
        const auto& header = module->dlpi_phdr[index];
        if (header.p_type != PT_LOAD)
            continue;
        const Range segment = {plugin.base + header.p_vaddr, plugin.base + header.p_vaddr + header.p_memsz};
        widen(plugin.image, segment);
        if ((header.p_flags & PF_X) != 0)
            widen(plugin.code, segment);
        if ((header.p_flags & PF_W) != 0)
            widen(plugin.data, segment);
    }
    return 1;
}

} // namespace

bool load_plugin(uint64_t id, const std::string& path, std::string& error) {
    if (plugin_with(id)) {
        error = "the host already has a plugin numbered " + std::to_string(id);
        return false;
    }
    // With lazy binding, a missing function would end the host at its first call.
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    link_map* module = nullptr;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&module)) != 0) {
        error = dlerror();
        return false;
    }
    if (plugin_at(reinterpret_cast<uintptr_t>(module->l_ld))) {
        error = "the host has already loaded " + path;
        return false;
    }
    auto* plugin = new Plugin{id, module->l_addr, {0, 0}, {0, 0}, {0, 0}, latest_plugin};
    dl_iterate_phdr(measure_segments, plugin);
    latest_plugin = plugin;
    return true;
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
