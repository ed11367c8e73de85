// livecpp::Script: keeps an order standing, and swaps each answer in when the host polls.
#include "lasting.h"
#include "modules.h"

#include <livecpp/livecpp.h>

#include <algorithm>
#include <atomic>

namespace livecpp {
namespace detail {

LIVECPP_EXPORT bool script_is_waiting = false;

struct ScriptSlot {
    std::atomic<void*> address{nullptr};
    /// Some version has been tried for it.
    std::atomic<bool> is_settled{false};
};

/// Under lock_modules().
struct ScriptState {
    struct Version {
        void* module;
        std::string file;
        std::string name;
    };

    Ticket ticket;
    /// One for each function in the order.
    std::vector<ScriptSlot*> slots;
    /// How many of those the order had when it was last placed.
    size_t ordered = 0;
    /// The last one is running. The host may still point into the others, or be inside them.
    std::vector<Version> versions;
    std::string error;
    uint64_t settled_serial = 0;
    unsigned owners = 1;
    bool is_swapping = false;
};

namespace {

using Scripts = std::vector<ScriptState*>;

/// While a script's initialisers run, which must not wait for a swap.
thread_local bool is_starting_script = false;

/// Null, with more in `answer.messages`, if the answer has no version that can run.
void* module_of(ModuleAnswer& answer, const ScriptState& script, Lock& lock) {
    if (answer.file.empty())
        return nullptr;
    if (!script.versions.empty() && script.versions.back().name == answer.version)
        return script.versions.back().module;
    const std::string name = script.ticket.order.name;
    lock.unlock();
    const bool was_starting = is_starting_script;
    is_starting_script = true;
    void* module = load_module(answer.file, name, answer.messages);
    is_starting_script = was_starting;
    lock.lock();
    return module;
}

void swap_in(ScriptState& script, Lock& lock) {
    const uint64_t serial = script.ticket.serial;
    const size_t ordered = script.ordered;
    ModuleAnswer answer = take_answer(script.ticket);
    script.is_swapping = true;
    void* module = module_of(answer, script, lock);
    if (module && (script.versions.empty() || script.versions.back().module != module))
        script.versions.push_back({module, answer.file, answer.version});
    else
        unload_module(nullptr, answer.file);
    for (size_t index = 0; index < ordered; ++index) {
        if (module && index < answer.symbols.size())
            script.slots[index]->address = find_in_module(module, answer.symbols[index]);
        script.slots[index]->is_settled = true;
    }
    script.error = module ? "" : answer.messages;
    if (!module && !script.versions.empty())
        answer.messages += "note: the last good version of " + script.ticket.order.name + " keeps running\n";
    std::fputs(answer.messages.c_str(), stderr);
    script.settled_serial = serial;
    script.is_swapping = false;
    if (script.ticket.has_answer)
        LIVECPP_POKE(script_is_waiting, true);
    wake_module_waiters();
}

bool load_script(ScriptState& script) {
    Lock lock = lock_modules();
    if (is_starting_script && script.is_swapping)
        return false;
    script.ordered = script.slots.size();
    place_order(script.ticket);
    for (const uint64_t serial = script.ticket.serial; script.settled_serial < serial;) {
        if (script.ticket.has_answer && !script.is_swapping)
            swap_in(script, lock);
        else
            wait_for_modules(lock);
    }
    return script.error.empty();
}

void release_script(ScriptState* script, Lock lock) {
    if (--script->owners > 0)
        return;
    withdraw_order(script->ticket);
    auto& all = lasting<Scripts>();
    all.erase(std::find(all.begin(), all.end(), script));
    lock.unlock();
    for (; !script->versions.empty(); script->versions.pop_back())
        unload_module(script->versions.back().module, script->versions.back().file);
    for (const ScriptSlot* slot : script->slots)
        delete slot;
    delete script;
}

} // namespace

void swap_waiting_scripts() {
    if (!LIVECPP_PEEK(script_is_waiting))
        return;
    for (;;) {
        Lock lock = lock_modules();
        const auto& all = lasting<Scripts>();
        const auto is_ready = [](const ScriptState* it) { return it->ticket.has_answer && !it->is_swapping; };
        const auto found = std::find_if(all.begin(), all.end(), is_ready);
        if (found == all.end())
            return LIVECPP_POKE(script_is_waiting, false);
        ScriptState* script = *found;
        ++script->owners;
        swap_in(*script, lock);
        release_script(script, std::move(lock));
    }
}

} // namespace detail

Script::Script(const std::string& file, const std::string& flags) : state(new detail::ScriptState()) {
    state->ticket.order = {detail::ModuleAction::follow, detail::working_folder(), file, "", flags, true, {}};
    state->ticket.flag = &detail::script_is_waiting;
    const detail::Lock lock = detail::lock_modules();
    detail::lasting<detail::Scripts>().push_back(state);
}

Script::Script(const Script& other) : state(other.state) {
    const detail::Lock lock = detail::lock_modules();
    if (state)
        ++state->owners;
}

Script::~Script() {
    if (state)
        detail::release_script(state, detail::lock_modules());
}

bool Script::load() { return detail::load_script(*state); }

unsigned Script::version() const {
    const detail::Lock lock = detail::lock_modules();
    return static_cast<unsigned>(state->versions.size());
}

std::string Script::error() const {
    const detail::Lock lock = detail::lock_modules();
    return state->error;
}

detail::ScriptSlot* Script::slot_for(const std::string& name, const char* signature) {
    const detail::Lock lock = detail::lock_modules();
    auto& functions = state->ticket.order.functions;
    const std::pair<std::string, std::string> wanted(name, signature);
    const auto index =
        static_cast<size_t>(std::find(functions.begin(), functions.end(), wanted) - functions.begin());
    if (index == functions.size()) {
        functions.push_back(wanted);
        state->slots.push_back(new detail::ScriptSlot());
        // Or else a save would swap in a version that nobody has checked for it.
        if (state->ticket.serial > 0) {
            state->ordered = state->slots.size();
            detail::place_order(state->ticket);
        }
    }
    return state->slots[index];
}

Script::Address Script::address_in(detail::ScriptSlot* slot) const {
    if (slot && !slot->is_settled)
        detail::load_script(*state);
    return slot ? reinterpret_cast<Address>(slot->address.load()) : nullptr;
}

} // namespace livecpp
