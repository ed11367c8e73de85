// livecpp::Module: one order, and the library that comes of it.
#include "modules.h"
#include "wire.h"

#include <livecpp/module.h>

#include <cstdio>

namespace livecpp {

Module Module::compile(const Source& source) {
    Module module;
    if (source.text.size() + source.flags.size() + source.name.size() > detail::message_size_limit / 2) {
        module.said = "error: the text is over the limit of 32 MiB\n";
        return module;
    }
    // Not on the stack, which a Ctrl-C at the prompt may abandon.
    auto* ticket = new detail::Ticket();
    ticket->order = {detail::ModuleAction::build,
                     detail::working_folder(),
                     source.name,
                     source.text,
                     source.flags,
                     source.joins_host,
                     {}};
    detail::Lock lock = detail::lock_modules();
    detail::place_order(*ticket);
    while (!ticket->has_answer)
        detail::wait_for_modules(lock);
    const detail::ModuleAnswer answer = detail::take_answer(*ticket);
    detail::withdraw_order(*ticket);
    lock.unlock();
    delete ticket;

    module.said = answer.messages;
    module.file = answer.file;
    if (!answer.file.empty())
        module.library = detail::load_module(answer.file, source.name, module.said);
    return module;
}

Module::~Module() { detail::unload_module(library, file); }

void* Module::find(const std::string& symbol) const {
    return library ? detail::find_in_module(library, symbol) : nullptr;
}

namespace detail {

void* load_module(const std::string& file, const std::string& name, std::string& messages) {
    std::string error;
    void* module = open_module(file, error);
    if (error.compare(0, file.size() + 2, file + ": ") == 0)
        error.erase(0, file.size() + 2);
    if (!module)
        messages += "error: cannot load " + name + ": " + error + "\n";
    return module;
}

// Until then a debugger can read the file.
void unload_module(void* module, const std::string& file) {
    if (module)
        close_module(module);
    if (!file.empty())
        std::remove(file.c_str());
}

} // namespace detail
} // namespace livecpp
