// Starts threads, and sets which signals they take.
#include "../threads.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <pthread.h>

namespace livecpp {
namespace detail {

void start_thread(const char* name, void* (*body)(void*), void* argument) {
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, nullptr, &before);
    block_all_signals();
    pthread_t thread = {};
    if (pthread_create(&thread, nullptr, body, argument) == 0) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void copy_main_signal_mask() {
    FILE* status = std::fopen("/proc/self/status", "re");
    if (!status)
        return;
    const char key[] = "SigBlk:";
    for (char line[256]; std::fgets(line, sizeof line, status);) {
        if (std::strncmp(line, key, std::strlen(key)) != 0)
            continue;
        const unsigned long long blocked = std::strtoull(line + std::strlen(key), nullptr, 16);
        sigset_t mask;
        sigemptyset(&mask);
        for (int signal = 1; signal < NSIG; ++signal)
            if ((blocked >> (signal - 1) & 1U) != 0)
                sigaddset(&mask, signal);
        pthread_sigmask(SIG_SETMASK, &mask, nullptr);
        break;
    }
    std::fclose(status);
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
