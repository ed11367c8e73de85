// The destructors of plugins' variables, kept until their plugin is retracted.
#ifndef LIVECPP_DESTRUCTORS_H
#define LIVECPP_DESTRUCTORS_H

#include "address.h"

#include <set>
#include <vector>

namespace livecpp {
namespace detail {

struct Destructor {
    void (*function)(void*);
    void* object;
    uint64_t plugin;
};

struct Retraction {
    std::set<uint64_t> plugins;
    /// Objects that stay alive and registered.
    std::vector<Range> keep;
};

bool has_destructors(const Retraction& retraction);

/// Removes the latest destructor that the retraction covers. False when there is none.
bool take_destructor(const Retraction& retraction, Destructor& destructor);

/// Has the C library call it when the process ends.
int register_at_exit(void (*function)(void*), void* object, void* module);

} // namespace detail
} // namespace livecpp

#endif
