// The function statics whose initialisers are under way in a submission.
#ifndef LIVECPP_STATICS_H
#define LIVECPP_STATICS_H

namespace livecpp {
namespace detail {

/// Lets the function statics whose initialisers were abandoned be initialised again.
void abort_static_initialisers();

/// For the functions that stand in for the ABI's own. `flag` is the static's guard.
void note_static_begun(void* flag);
void note_static_finished(void* flag);
/// Each ABI defines this: it resets the guard, and wakes those that wait on it.
void give_up_static(void* flag);

} // namespace detail
} // namespace livecpp

#endif
