// Loads and finds things with dlopen and dlsym.
#include "../loader.h"

#include "system.h"

#include <dlfcn.h>

namespace livecpp {
namespace detail {

void* open_globally(const std::string& path, std::string& error) {
    // With lazy binding, a missing function would end the host at its first call.
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (!handle)
        error = dlerror();
    return handle;
}

bool open_library(const std::string& path, std::string& error) {
    return open_globally(path, error) != nullptr;
}

bool find_export(const std::string& name, uintptr_t& address) {
    dlerror();
    address = reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, name.c_str()));
    return address != 0 || !dlerror();
}

bool bind_slot(uintptr_t slot, uintptr_t value) {
    publish(slot, value);
    return true;
}

} // namespace detail
} // namespace livecpp
