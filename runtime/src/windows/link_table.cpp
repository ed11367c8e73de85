// Settles a plugin's links, when it is loaded and when a definition arrives later.
#include "link_table.h"

#include "../loader.h"

#include <cstring>
#include <livecpp/livecpp.h>

namespace livecpp {
namespace detail {

extern "C" LIVECPP_EXPORT int livecpp_atexit(void (*function)(void*), void* object, void* module);

namespace {

LinkTable table_of(uintptr_t image) { return LinkTable(image + link_table_section(image)->VirtualAddress); }

uintptr_t& slot_of(uintptr_t image, const Link& link) { return *pointer_to<uintptr_t>(image + link.slot); }

bool fill_site(uintptr_t image, const Site& site, const Link& link) {
    const uintptr_t position = image + site.position;
    const uintptr_t target = slot_of(image, link);
    const auto addend = static_cast<uintptr_t>(intptr_t{site.addend});
    if (site.is_wide != 0) {
        const uintptr_t address = target + addend;
        return overwrite(position, &address, sizeof address);
    }
    auto distance = static_cast<intptr_t>(target + addend - position);
    if (distance != static_cast<int32_t>(distance)) {
        if (target != 0 && !is_executable(target))
            return false;
        distance = static_cast<intptr_t>(image + link.thunk + addend - position);
    }
    return overwrite(position, &distance, sizeof(int32_t));
}

} // namespace

const IMAGE_SECTION_HEADER* link_table_section(uintptr_t image) {
    for (const IMAGE_SECTION_HEADER& section : sections_of(image))
        if (std::memcmp(section.Name, ".lctable", sizeof section.Name) == 0)
            return &section;
    return nullptr;
}

bool settle_links(uintptr_t image) {
    if (!link_table_section(image))
        return true;
    const LinkTable table = table_of(image);
    for (const Link& link : table.links())
        if (link.source != 0)
            slot_of(image, link) =
                link.is_pointer != 0 ? *pointer_to<uintptr_t>(image + link.source) : image + link.source;
    bool is_settled = true;
    for (const Site& site : table.sites())
        is_settled &= fill_site(image, site, table.links().first[site.link]);
    return is_settled;
}

bool bind_slot(uintptr_t slot, uintptr_t value) {
    const uintptr_t image = plugin_at(slot)->base;
    const LinkTable table = table_of(image);
    publish(slot, value);
    bool is_settled = true;
    for (const Site& site : table.sites()) {
        const Link& link = table.links().first[site.link];
        is_settled &= image + link.slot != slot || fill_site(image, site, link);
    }
    return is_settled;
}

/// Stands in for atexit in plugins, with which compilers for Windows register destructors.
extern "C" LIVECPP_EXPORT int livecpp_plain_atexit(void (*function)()) {
    const auto address = reinterpret_cast<uintptr_t>(function);
    uintptr_t variable = 0;
    if (const Plugin* plugin = plugin_at(address)) {
        const LinkTable table = table_of(plugin->base);
        for (const Destroyer& destroyer : table.destroyers())
            if (plugin->base + destroyer.function == address)
                variable = slot_of(plugin->base, table.links().first[destroyer.link]);
    }
    return livecpp_atexit(pointer_to<void(void*)>(address), pointer_to<void>(variable),
                          pointer_to<void>(address));
}

} // namespace detail
} // namespace livecpp
