// Loads modules with the system's loader.
#include "../modules.h"

#include <climits>
#include <dlfcn.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

void* open_module(const std::string& file, std::string& error) {
    void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!module)
        error = dlerror();
    return module;
}

void* find_in_module(void* module, const std::string& symbol) { return dlsym(module, symbol.c_str()); }

void close_module(void* module) { dlclose(module); }

std::string working_folder() {
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) ? folder : "";
}

} // namespace detail
} // namespace livecpp
