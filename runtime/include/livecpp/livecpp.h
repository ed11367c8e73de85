// What a host calls. Unless LIVECPP_ENABLED is defined, all of it compiles to nothing.
#ifndef LIVECPP_LIVECPP_H
#define LIVECPP_LIVECPP_H

#include "console.h"
#include "expose.h"
#include "linkage.h"
#include "script.h"

#ifdef LIVECPP_ENABLED

namespace livecpp {
namespace detail {

extern LIVECPP_API bool job_is_waiting;
extern LIVECPP_API bool script_is_waiting;
LIVECPP_API void run_waiting_job();
LIVECPP_API bool note_that_host_polls();

// Initialised before main in any program that mentions poll(), however late its first call comes.
template <typename T> struct Polling {
    static const bool noted;
};
template <typename T> const bool Polling<T>::noted = note_that_host_polls();

} // namespace detail

/// Runs the waiting submission, if there is one, on this thread. In a host that calls poll() anywhere,
/// submissions run nowhere else. Also swaps in each Script that has been saved.
template <typename T = void> inline void poll() {
    static_cast<void>(&detail::Polling<T>::noted);
    if (LIVECPP_PEEK(detail::job_is_waiting) || LIVECPP_PEEK(detail::script_is_waiting))
        detail::run_waiting_job();
}

/// Lets the same user join with `livecpp repl --attach`. LIVECPP_LISTEN=1 in the environment does the same.
LIVECPP_API void listen();

} // namespace livecpp

#elif defined(LIVECPP_LINKED)

// In one of the host's libraries. Programs with no runtime link it too, so the references are weak.
namespace livecpp {
namespace detail {

extern LIVECPP_OPTIONAL bool job_is_waiting;
extern LIVECPP_OPTIONAL bool script_is_waiting;
LIVECPP_OPTIONAL void run_waiting_job();
LIVECPP_OPTIONAL bool note_that_host_polls();

template <typename T> struct Polling {
    static const bool noted;
};
template <typename T>
const bool Polling<T>::noted = LIVECPP_FIND(note_that_host_polls) && LIVECPP_FIND(note_that_host_polls)();

} // namespace detail

template <typename T = void> inline void poll() {
    static_cast<void>(&detail::Polling<T>::noted);
    const bool* job = LIVECPP_FIND(job_is_waiting);
    const bool* script = LIVECPP_FIND(script_is_waiting);
    if (job && (LIVECPP_PEEK(*job) || LIVECPP_PEEK(*script)))
        LIVECPP_FIND(run_waiting_job)();
}
inline void listen() {}

} // namespace livecpp

#else

namespace livecpp {
template <typename T = void> inline void poll() {}
inline void listen() {}
} // namespace livecpp

#endif
#endif
