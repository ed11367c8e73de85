// Stands in for the guards of statics in plugins. cli/binary/coff/microsoft.rs makes them call these.
#include "../statics.h"

#include "../lasting.h"
#include "../platform.h"
#include "../plugins.h"

#include <set>

// NOLINTBEGIN(bugprone-reserved-identifier): the executable has its own copy of these, from msvcrt.lib.
extern "C" void _Init_thread_header(int*) noexcept;
extern "C" void _Init_thread_footer(int*) noexcept;
extern "C" void _Init_thread_abort(int*) noexcept;
// NOLINTEND(bugprone-reserved-identifier)

namespace livecpp {
namespace detail {
namespace {

// Any other value of a guard says that its static is ready.
const int not_begun = 0;
const int under_way = -1;

struct InitialisedVariables {
    std::set<const void*> addresses;
};

} // namespace

void give_up_static(void* flag) { _Init_thread_abort(static_cast<int*>(flag)); }

/// A plugin calls this at every use, since the count that it compares the guard with never moves.
extern "C" LIVECPP_EXPORT void livecpp_begin_static(int* flag) {
    const int state = *static_cast<volatile int*>(flag);
    if (state != not_begun && state != under_way)
        return;
    _Init_thread_header(flag);
    if (*flag == under_way)
        note_static_begun(flag);
}

extern "C" LIVECPP_EXPORT void livecpp_finish_static(int* flag) {
    note_static_finished(flag);
    _Init_thread_footer(flag);
}

extern "C" LIVECPP_EXPORT void livecpp_abort_static(int* flag) {
    note_static_finished(flag);
    _Init_thread_abort(flag);
}

/// For an inline variable or a template's, which has no guard. The host initialises its own. Only one
/// plugin is loaded at a time.
extern "C" LIVECPP_EXPORT void livecpp_initialise_once(const void* variable,
                                                       void (*initialise)()) noexcept(false) {
    std::set<const void*>& done = lasting<InitialisedVariables>().addresses;
    if (!plugin_at(reinterpret_cast<uintptr_t>(variable)) || done.count(variable) != 0)
        return;
    initialise();
    done.insert(variable);
}

} // namespace detail
} // namespace livecpp
