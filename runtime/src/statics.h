// The function statics whose initialisers are under way in a submission.
#ifndef LIVECPP_STATICS_H
#define LIVECPP_STATICS_H

namespace livecpp {
namespace detail {

/// Lets the function statics whose initialisers were abandoned be initialised again.
void abort_static_initialisers();

} // namespace detail
} // namespace livecpp

#endif
