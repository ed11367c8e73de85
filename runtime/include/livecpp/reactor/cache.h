// Keeps the routines of the states that were used last. It is apart from reactor.h, for its standard headers.
#ifndef LIVECPP_REACTOR_CACHE_H
#define LIVECPP_REACTOR_CACHE_H

#include "routine.h"

#include <list>
#include <map>
#include <mutex>

namespace livecpp {
namespace reactor {

/// Threads may share one. A routine that is dropped from it lives on while a handle to it does.
template <typename State, typename Signature, typename Less = std::less<State>> class RoutineCache {
public:
    explicit RoutineCache(size_t most_routines) : capacity(most_routines) {}

    /// `make(state)` is called if the state has no routine. Other threads that want that state wait for it.
    /// A routine that failed is kept too, so that it is not compiled at every use.
    template <typename Make> RoutineT<Signature> get(const State& state, Make&& make) {
        const std::shared_ptr<Entry> entry = entry_for(state);
        const std::lock_guard<std::mutex> lock(entry->making);
        if (!entry->routine.get())
            entry->routine = make(state);
        return entry->routine;
    }

    size_t size() const {
        const std::lock_guard<std::mutex> lock(mutex);
        return places.size();
    }

private:
    struct Entry {
        explicit Entry(const State& its_state) : state(its_state) {} // NOLINT(modernize-pass-by-value)
        State state;
        std::mutex making;
        RoutineT<Signature> routine;
    };
    using Entries = std::list<std::shared_ptr<Entry>>;

    std::shared_ptr<Entry> entry_for(const State& state) {
        // Declared first, so that its code is unloaded outside the lock.
        std::shared_ptr<Entry> dropped;
        const std::lock_guard<std::mutex> lock(mutex);
        const auto found = places.find(state);
        if (found != places.end()) {
            latest_first.splice(latest_first.begin(), latest_first, found->second);
            return latest_first.front();
        }
        auto entry = std::make_shared<Entry>(state);
        latest_first.push_front(entry);
        places.emplace(state, latest_first.begin());
        if (places.size() > capacity) {
            dropped = latest_first.back();
            latest_first.pop_back();
            places.erase(dropped->state);
        }
        return entry;
    }

    size_t capacity;
    mutable std::mutex mutex;
    Entries latest_first;
    std::map<State, typename Entries::iterator, Less> places;
};

} // namespace reactor
} // namespace livecpp

#endif
