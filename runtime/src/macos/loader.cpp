// Asks dyld where things lie, and the kernel what can be read.
#include "../loader.h"

#include "../posix/system.h"

#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <mach/mach.h>

namespace livecpp {
namespace detail {
namespace {

void measure_image(const mach_header* image, Plugin& plugin) {
    uintptr_t next = reinterpret_cast<uintptr_t>(image) + sizeof(mach_header_64);
    for (uint32_t count = 0; count < image->ncmds; ++count) {
        const segment_command_64& command = *pointer_to<segment_command_64>(next);
        next += command.cmdsize;
        if (command.cmd != LC_SEGMENT_64)
            continue;
        const auto begin = static_cast<uintptr_t>(plugin.base + command.vmaddr);
        const Range segment = {begin, begin + static_cast<uintptr_t>(command.vmsize)};
        widen(plugin.image, segment);
        if ((command.initprot & VM_PROT_EXECUTE) != 0)
            widen(plugin.code, segment);
        if ((command.initprot & VM_PROT_WRITE) != 0)
            widen(plugin.data, segment);
    }
}

Module module_numbered(uint32_t index) {
    const bool is_executable = _dyld_get_image_header(index)->filetype == MH_EXECUTE;
    return {is_executable ? "" : _dyld_get_image_name(index),
            static_cast<uintptr_t>(_dyld_get_image_vmaddr_slide(index))};
}

} // namespace

bool open_plugin(const std::string& path, Plugin& plugin, std::string& error) {
    const void* handle = open_globally(path, error);
    // dyld lists a file by its real path, and has no call that leads from a handle to an image.
    for (uint32_t index = _dyld_image_count(); handle && index-- > 0;) {
        void* other = dlopen(_dyld_get_image_name(index), RTLD_NOW | RTLD_NOLOAD | RTLD_LOCAL);
        if (other)
            dlclose(other);
        if (other == handle) {
            plugin.base = module_numbered(index).base;
            measure_image(_dyld_get_image_header(index), plugin);
            return true;
        }
        error = "dyld does not list " + path;
    }
    return false;
}

Module module_at(uintptr_t address) {
    Dl_info found = {};
    if (dladdr(pointer_to<void>(address), &found) != 0)
        for (uint32_t index = 0; index < _dyld_image_count(); ++index)
            if (_dyld_get_image_header(index) == found.dli_fbase)
                return module_numbered(index);
    return {"?", 0};
}

std::vector<Module> loaded_modules() {
    std::vector<Module> modules;
    for (uint32_t index = 0; index < _dyld_image_count(); ++index) {
        const Module module = module_numbered(index);
        modules.insert(module.path.empty() ? modules.begin() : modules.end(), module);
    }
    return modules;
}

bool is_mapped(uintptr_t address) {
    char byte = 0;
    vm_size_t size = 0;
    return vm_read_overwrite(mach_task_self(), address, 1, reinterpret_cast<vm_address_t>(&byte), &size) ==
           KERN_SUCCESS;
}

bool is_poisoned(uintptr_t address, size_t size) {
    static const auto ask =
        reinterpret_cast<void* (*)(uintptr_t, size_t)>(dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned"));
    return ask && ask(address, size);
}

} // namespace detail
} // namespace livecpp
