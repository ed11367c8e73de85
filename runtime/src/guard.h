// Calls a plugin's code so that the host survives whatever it does.
#ifndef LIVECPP_GUARD_H
#define LIVECPP_GUARD_H

#include "outcome.h"
#include "platform.h"
#include "stack.h"

namespace livecpp {
namespace detail {

using Callback = void (*)(void*);

/// One exists at a time, on the thread that runs the job.
class Guard {
public:
    Guard();
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

    Outcome call(Callback function, void* argument) const;
};

/// Whether this thread is inside Guard::call. False in a forked child.
bool is_guarded();

/// For another thread, while a Guard exists: has seek_stop() called on the thread that made it.
void nudge_guarded_thread();

/// Calls `body`. If that throws, `caught` gets the mangled type, and what() or null.
void call_catching(void (*body)(), void (*caught)(const char* type, const char* what));

/// The frames that Guard::call will report.
Backtrace& guard_backtrace();

/// These jump back to Guard::call, running no destructors.
[[noreturn]] void abandon_as_interrupted();
[[noreturn]] LIVECPP_ATTRIBUTE(format(printf, 2, 3)) void abandon_as_fault(void* caller, const char* cause,
                                                                           ...);

} // namespace detail
} // namespace livecpp

#endif
