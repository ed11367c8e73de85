// Stands in for __cxa_atexit in plugins.
#include "destructors.h"

#include "lasting.h"
#include "plugins.h"
#include "threads.h"

#include <livecpp/livecpp.h>

#include <algorithm>

namespace livecpp {
namespace detail {
namespace {

struct Registry {
    Mutex mutex;
    std::vector<Destructor> destructors;

    std::vector<Destructor>::reverse_iterator latest(const Retraction& retraction) {
        return std::find_if(destructors.rbegin(), destructors.rend(), [&](const Destructor& destructor) {
            const auto object = reinterpret_cast<uintptr_t>(destructor.object);
            return retraction.plugins.count(destructor.plugin) != 0 &&
                   std::none_of(retraction.keep.begin(), retraction.keep.end(),
                                [&](Range kept) { return kept.contains(object); });
        });
    }
};

} // namespace

extern "C" LIVECPP_EXPORT int livecpp_atexit(void (*function)(void*), void* object, void* module) {
    // Whichever plugin first reaches a shared static constructs it, but it lives where its storage is.
    const Plugin* owner = plugin_at(reinterpret_cast<uintptr_t>(object ? object : module));
    if (!owner)
        return register_at_exit(function, object, module);
    Registry& registry = lasting<Registry>();
    const Lock lock(registry.mutex);
    registry.destructors.push_back({function, object, owner->id});
    return 0;
}

bool has_destructors(const Retraction& retraction) {
    Registry& registry = lasting<Registry>();
    const Lock lock(registry.mutex);
    return registry.latest(retraction) != registry.destructors.rend();
}

bool take_destructor(const Retraction& retraction, Destructor& destructor) {
    Registry& registry = lasting<Registry>();
    const Lock lock(registry.mutex);
    const auto found = registry.latest(retraction);
    if (found == registry.destructors.rend())
        return false;
    destructor = *found;
    registry.destructors.erase(found.base() - 1);
    return true;
}

} // namespace detail
} // namespace livecpp
