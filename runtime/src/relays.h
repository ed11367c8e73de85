// Code that jumps through an aligned word, so that each change to a redirect is one atomic store.
#ifndef LIVECPP_RELAYS_H
#define LIVECPP_RELAYS_H

#include "address.h"

#include <map>

namespace livecpp {
namespace detail {

/// A relay is as long as its word, which lies one page after it.
class Relays {
public:
    using Writer = void (*)(uintptr_t relay, uintptr_t word);

    /// Zero on failure.
    uintptr_t take(Writer write) {
        if (unused.begin == unused.end) {
            const uintptr_t start = allocate_pages(2 * page_size());
            if (start == 0)
                return 0;
            for (uintptr_t relay = start; relay < start + page_size(); relay += sizeof(uintptr_t))
                write(relay, relay + page_size());
            if (!protect_pages(start, page_size(), Access::execute))
                return 0;
            unused = {start, start + page_size()};
        }
        unused.begin += sizeof(uintptr_t);
        return unused.begin - sizeof(uintptr_t);
    }

    void aim(uintptr_t function, uintptr_t target) { publish(by_function[function] + page_size(), target); }

    std::map<uintptr_t, uintptr_t> by_function;

private:
    Range unused = {0, 0};
};

} // namespace detail
} // namespace livecpp

#endif
