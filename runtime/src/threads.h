// The runtime's threads and locks.
#ifndef LIVECPP_THREADS_H
#define LIVECPP_THREADS_H

#include "platform.h"

#include LIVECPP_LOCKS

#include <cstdint>

namespace livecpp {
namespace detail {

using Lock = std::unique_lock<Mutex>;

/// Starts a detached thread that takes none of the host's signals.
void start_thread(const char* name, void* (*body)(void*), void* argument = nullptr);

/// Blocks on this thread just the signals that the main thread blocks now.
void copy_main_signal_mask();
void block_all_signals();

/// The processor time that this thread has used.
int64_t thread_work_ms();

} // namespace detail
} // namespace livecpp

#endif
