// The one child process that builds for every Module and Script. cli/host/modules.rs is the other
// side.
#ifndef LIVECPP_MODULES_H
#define LIVECPP_MODULES_H

#include "threads.h"

#include <string>
#include <vector>

namespace livecpp {
namespace detail {

enum class ModuleAction : uint8_t { build, follow, forget };

struct ModuleOrder {
    ModuleAction action;
    /// Where relative paths start.
    std::string folder;
    std::string name;
    std::string text;
    std::string flags;
    bool joins_host;
    /// The name and the signature of each function that it must define.
    std::vector<std::pair<std::string, std::string>> functions;
};

struct ModuleAnswer {
    std::string messages;
    /// For whoever takes the answer to remove. Empty if there is no module.
    std::string file;
    std::string version;
    std::vector<std::string> symbols;
};

/// An order, and the latest answer to it. All of it is under lock_modules().
struct Ticket {
    ModuleOrder order;
    ModuleAnswer answer;
    bool has_answer = false;
    /// Set, from another thread, by each answer.
    bool* flag = nullptr;

    uint64_t id = 0;
    /// How often it has been placed.
    uint64_t serial = 0;
    bool is_sent = false;
    int attempts_left = 0;
};

Lock lock_modules();
/// Until an answer comes, or someone calls wake_module_waiters().
void wait_for_modules(Lock& lock);
void wake_module_waiters();

// These need the lock held.

/// Replaces the ticket's earlier order, whose answers are dropped. It does not wait.
void place_order(Ticket& ticket);
ModuleAnswer take_answer(Ticket& ticket);
void withdraw_order(Ticket& ticket);

// These need it released, since a module's initialisers and destructors may do anything.

/// Null, with the reason added to `messages`, if it cannot be loaded.
void* load_module(const std::string& file, const std::string& name, std::string& messages);
/// Also removes the file. `module` may be null.
void unload_module(void* module, const std::string& file);
void swap_waiting_scripts();

// Each platform defines these.

/// Its symbols stay its own. Null, with a reason, if it cannot be loaded with all its imports bound.
void* open_module(const std::string& file, std::string& error);
void* find_in_module(void* module, const std::string& symbol);
void close_module(void* module);
std::string working_folder();

} // namespace detail
} // namespace livecpp

#endif
