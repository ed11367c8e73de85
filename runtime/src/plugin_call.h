// The part of a guarded call that is the same on every system: its time, and what it throws.
#ifndef LIVECPP_PLUGIN_CALL_H
#define LIVECPP_PLUGIN_CALL_H

#include "guard.h"

namespace livecpp {
namespace detail {

/// Plain data, so that signal handlers can fill it in.
struct PluginCall {
    Callback function;
    void* argument;
    Outcome* outcome;
    Ending ending;
    bool overflowed;
    char stated_cause[1024];
    Backtrace backtrace;
};

/// `entry` calls the function from the frame that is the floor of every backtrace.
void make_call(PluginCall& call, void (*entry)(Callback function, void* argument));

} // namespace detail
} // namespace livecpp

#endif
