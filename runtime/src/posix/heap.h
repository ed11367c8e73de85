// Frees the heap's lock when abandoned code held it, as glibc does when it finds a double free.
#ifndef LIVECPP_HEAP_H
#define LIVECPP_HEAP_H

#include "../machine.h"
#include "../stack.h"

#include <csignal>

namespace livecpp {
namespace detail {

/// Whether the innermost frame could be that of malloc or one of its kin.
bool may_hold_heap(const Backtrace& backtrace);

/// For a thread that has just jumped out of the allocator, while its signals are still borrowed.
void unlock_heap();

/// For the signal handler. False unless the signal is unlock_heap()'s own.
bool watch_heap_probe(const siginfo_t& info, const Registers& registers);

} // namespace detail
} // namespace livecpp

#endif
