// State that outlives exit(), during which the runtime's threads are still running.
#ifndef LIVECPP_LASTING_H
#define LIVECPP_LASTING_H

namespace livecpp {
namespace detail {

/// The one T of the process, made on first use and never destroyed.
template <typename T> T& lasting() {
    static T* const instance = new T();
    return *instance;
}

} // namespace detail
} // namespace livecpp

#endif
