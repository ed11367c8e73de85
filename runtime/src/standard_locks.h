// Locks, where the C++ library is sure to have them.
#ifndef LIVECPP_STANDARD_LOCKS_H
#define LIVECPP_STANDARD_LOCKS_H

#include <condition_variable>
#include <mutex>

namespace livecpp {
namespace detail {

using Mutex = std::mutex;
using Condition = std::condition_variable;

} // namespace detail
} // namespace livecpp

#endif
