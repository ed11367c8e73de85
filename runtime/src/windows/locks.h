// Locks of Windows' own, since MinGW's C++ library may have none.
#ifndef LIVECPP_WINDOWS_LOCKS_H
#define LIVECPP_WINDOWS_LOCKS_H

#include <mutex>

namespace livecpp {
namespace detail {

class Mutex {
public:
    void lock();
    void unlock();

private:
    friend class Condition;
    void* state = nullptr;
};

class Condition {
public:
    template <typename Predicate> void wait(std::unique_lock<Mutex>& lock, Predicate is_done) {
        while (!is_done())
            wait(lock);
    }
    void wait(std::unique_lock<Mutex>& lock) { wait_once(lock, -1); }
    /// For ever, if the time is negative. It may also end for no reason.
    void wait_once(std::unique_lock<Mutex>& lock, int milliseconds);
    void notify_all();

private:
    void* state = nullptr;
};

} // namespace detail
} // namespace livecpp

#endif
