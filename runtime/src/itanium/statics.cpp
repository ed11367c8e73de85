// Stands in for the guards of function statics in plugins.
#include "../statics.h"

#include "../guard.h"
#include "../platform.h"

#include <livecpp/livecpp.h>

namespace livecpp {
namespace detail {

// Under names of ours, because the C++ libraries' headers disagree on their declarations.
int acquire_static(void* flag) LIVECPP_NAMED("__cxa_guard_acquire");
void release_static(void* flag) LIVECPP_NAMED("__cxa_guard_release");
void abort_static(void* flag) LIVECPP_NAMED("__cxa_guard_abort");

namespace {

// Initialisers nest, so the ones under way on the guarded thread form a stack.
const size_t nesting_limit = 64;
void* statics_under_way[nesting_limit];
size_t static_count = 0;

void note_static_finished(void* flag) {
    if (is_guarded() && static_count > 0 && statics_under_way[static_count - 1] == flag)
        --static_count;
}

} // namespace

void abort_static_initialisers() {
    while (static_count > 0)
        abort_static(statics_under_way[--static_count]);
}

extern "C" LIVECPP_EXPORT int livecpp_guard_acquire(void* flag) {
    const int acquired = acquire_static(flag);
    if (acquired != 0 && is_guarded() && static_count < nesting_limit)
        statics_under_way[static_count++] = flag;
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
