// Library functions that the runtime stands in for. WRAPPED in cli/host/mod.rs lists the renamed ones.
#ifndef LIVECPP_WRAPPED_H
#define LIVECPP_WRAPPED_H

namespace livecpp {
namespace detail {

/// Lets the function statics whose initialisers were abandoned be initialised again.
void abort_static_initialisers();

} // namespace detail
} // namespace livecpp

#endif
