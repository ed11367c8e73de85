// What the runtime needs from the system's loader.
#ifndef LIVECPP_LOADER_H
#define LIVECPP_LOADER_H

#include "plugins.h"

#include <vector>

namespace livecpp {
namespace detail {

struct Module {
    /// Empty for the executable.
    std::string path;
    /// What turns an offset in it, as the prompt counts them, into an address.
    uintptr_t base;
};

/// Loads a plugin for good, with its imports bound, and fills in where it lies.
bool open_plugin(const std::string& path, Plugin& plugin, std::string& error);
/// Loads a library whose exports later plugins may use.
bool open_library(const std::string& path, std::string& error);

/// False if nothing in the host exports it.
bool find_export(const std::string& name, uintptr_t& address);
/// Its path is "?" for an address that is in none.
Module module_at(uintptr_t address);
/// The executable first.
std::vector<Module> loaded_modules();

/// Gives one of a plugin's imports another address, while other threads may be using it.
bool bind_slot(uintptr_t slot, uintptr_t value);

} // namespace detail
} // namespace livecpp

#endif
