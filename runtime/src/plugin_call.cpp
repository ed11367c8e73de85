// Times a call into a plugin, hands errno on to the next, and notes the exception that leaves it.
#include "plugin_call.h"

#include "last_errors.h"

namespace livecpp {
namespace detail {
namespace {

// The catcher passes no argument on.
PluginCall* call_being_made = nullptr;
void (*entry_of_call)(Callback, void*) = nullptr;
LastErrors errors_of_session = {0, 0};

void enter_plugin() {
    const auto start = std::chrono::steady_clock::now();
    set_last_errors(errors_of_session);
    entry_of_call(call_being_made->function, call_being_made->argument);
    errors_of_session = last_errors();
    call_being_made->outcome->took = std::chrono::steady_clock::now() - start;
}

void note_exception(const char* type, const char* what) {
    errors_of_session = last_errors();
    call_being_made->ending = Ending::exception;
    call_being_made->outcome->cause = type;
    call_being_made->outcome->has_text = what != nullptr;
    call_being_made->outcome->text = what ? what : "";
}

} // namespace

void make_call(PluginCall& call, void (*entry)(Callback function, void* argument)) {
    call_being_made = &call;
    entry_of_call = entry;
    call_catching(enter_plugin, note_exception);
}

} // namespace detail
} // namespace livecpp
