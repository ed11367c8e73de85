// Asks glibc's loader where things lie.
#include "../loader.h"

#include "../posix/system.h"
#include "mappings.h"

#include <dlfcn.h>
#include <link.h>

namespace livecpp {
namespace detail {
namespace {

struct Measured {
    Plugin* plugin;
    std::vector<Range> segments;
};

int measure_segments(dl_phdr_info* module, size_t, void* argument) {
    Measured& measured = *static_cast<Measured*>(argument);
    Plugin& plugin = *measured.plugin;
    if (module->dlpi_addr != plugin.base)
        return 0;
    for (size_t index = 0; index < module->dlpi_phnum; ++index) {
        const auto& header = module->dlpi_phdr[index];
        if (header.p_type != PT_LOAD)
            continue;
        const Range segment = {plugin.base + header.p_vaddr, plugin.base + header.p_vaddr + header.p_memsz};
        measured.segments.push_back(segment);
        widen(plugin.image, segment);
        if ((header.p_flags & PF_X) != 0)
            widen(plugin.code, segment);
        if ((header.p_flags & PF_W) != 0)
            widen(plugin.data, segment);
    }
    return 1;
}

} // namespace

bool open_plugin(const std::string& path, Plugin& plugin, std::string& error) {
    void* handle = has_mappings_to_spare(error) ? open_globally(path, error) : nullptr;
    link_map* module = nullptr;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&module)) != 0)
        return false;
    plugin.base = module->l_addr;
    Measured measured = {&plugin, {}};
    dl_iterate_phdr(measure_segments, &measured);
    // The submissions of a batch load one file again and again.
    if (!plugin_at(plugin.image.begin))
        economise_mappings(plugin.image, measured.segments);
    return true;
}

Module module_at(uintptr_t address) {
    Dl_info symbol = {};
    void* found = nullptr;
    dladdr1(pointer_to<void>(address), &symbol, &found, RTLD_DL_LINKMAP);
    const auto* module = static_cast<const link_map*>(found);
    return module ? Module{module->l_name, module->l_addr} : Module{"?", 0};
}

std::vector<Module> loaded_modules() {
    std::vector<Module> modules;
    const auto add = [](dl_phdr_info* module, size_t, void* list) {
        static_cast<std::vector<Module>*>(list)->push_back({module->dlpi_name, module->dlpi_addr});
        return 0;
    };
    dl_iterate_phdr(add, &modules);
    return modules;
}

} // namespace detail
} // namespace livecpp
