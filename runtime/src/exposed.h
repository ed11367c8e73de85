// The locals that the host has named with livecpp::expose.
#ifndef LIVECPP_EXPOSED_H
#define LIVECPP_EXPOSED_H

#include "wire.h"

namespace livecpp {
namespace detail {

/// The answer to Request::exposed.
Writer list_exposed();

} // namespace detail
} // namespace livecpp

#endif
