// Keeps track of the function statics whose initialisers are under way in a submission.
#include "statics.h"

#include "guard.h"

namespace livecpp {
namespace detail {
namespace {

// Initialisers nest, so the ones under way on the guarded thread form a stack.
const size_t nesting_limit = 64;
void* statics_under_way[nesting_limit];
size_t static_count = 0;

} // namespace

void note_static_begun(void* flag) {
    if (is_guarded() && static_count < nesting_limit)
        statics_under_way[static_count++] = flag;
}

void note_static_finished(void* flag) {
    if (is_guarded() && static_count > 0 && statics_under_way[static_count - 1] == flag)
        --static_count;
}

void abort_static_initialisers() {
    while (static_count > 0)
        give_up_static(statics_under_way[--static_count]);
}

} // namespace detail
} // namespace livecpp
