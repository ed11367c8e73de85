// Stands in for the guards of function statics in plugins.
#include "../statics.h"

#include "../platform.h"

#include <livecpp/livecpp.h>

namespace livecpp {
namespace detail {

// Under names of ours, because the C++ libraries' headers disagree on their declarations.
int acquire_static(void* flag) LIVECPP_NAMED("__cxa_guard_acquire");
void release_static(void* flag) LIVECPP_NAMED("__cxa_guard_release");
void abort_static(void* flag) LIVECPP_NAMED("__cxa_guard_abort");

void give_up_static(void* flag) { abort_static(flag); }

extern "C" LIVECPP_EXPORT int livecpp_guard_acquire(void* flag) {
    const int acquired = acquire_static(flag);
    if (acquired != 0)
        note_static_begun(flag);
    return acquired;
}

extern "C" LIVECPP_EXPORT void livecpp_guard_release(void* flag) {
    note_static_finished(flag);
    release_static(flag);
}

extern "C" LIVECPP_EXPORT void livecpp_guard_abort(void* flag) {
    note_static_finished(flag);
    abort_static(flag);
}

} // namespace detail
} // namespace livecpp
