// Starts threads, and sets which signals they take.
#include "../threads.h"

#include "system.h"

#include <csignal>
#include <ctime>
#include <pthread.h>

namespace livecpp {
namespace detail {

void start_thread(const char* name, void* (*body)(void*), void* argument) {
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, nullptr, &before);
    block_all_signals();
    start_named_thread(name, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void block_all_signals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

int64_t thread_work_ms() {
    timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

} // namespace detail
} // namespace livecpp
