// What a host calls. Unless LIVECPP_ENABLED is defined, all of it compiles to nothing.
#ifndef LIVECPP_LIVECPP_H
#define LIVECPP_LIVECPP_H

#include "console.h"
#include "expose.h"
#include "script.h"

#define LIVECPP_PEEK(flag) __atomic_load_n(&(flag), __ATOMIC_RELAXED)
#define LIVECPP_POKE(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_RELAXED)

#ifdef LIVECPP_ENABLED

// `used` keeps a symbol that only plugins call through link-time optimisation.
#define LIVECPP_EXPORT __attribute__((visibility("default"), used))

namespace livecpp {
namespace detail {

extern __attribute__((visibility("default"))) bool job_is_waiting;
extern __attribute__((visibility("default"))) bool script_is_waiting;
__attribute__((visibility("default"))) void run_waiting_job();
__attribute__((visibility("default"))) bool note_that_host_polls();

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
__attribute__((visibility("default"))) void listen();

} // namespace livecpp

#elif defined(LIVECPP_LINKED)

// In one of the host's libraries. Programs with no runtime link it too, so the references are weak.
namespace livecpp {
namespace detail {

extern __attribute__((weak, visibility("default"))) bool job_is_waiting;
extern __attribute__((weak, visibility("default"))) bool script_is_waiting;
__attribute__((weak, visibility("default"))) void run_waiting_job();
__attribute__((weak, visibility("default"))) bool note_that_host_polls();

template <typename T> struct Polling {
    static const bool noted;
};
template <typename T> const bool Polling<T>::noted = &note_that_host_polls && note_that_host_polls();

} // namespace detail

template <typename T = void> inline void poll() {
    static_cast<void>(&detail::Polling<T>::noted);
    if (&detail::job_is_waiting &&
        (LIVECPP_PEEK(detail::job_is_waiting) || LIVECPP_PEEK(detail::script_is_waiting)))
        detail::run_waiting_job();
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
