// glibc does not say where its locks are. So this takes each in turn, and sees which one it waits for.
#include "../posix/heap.h"

#include "../posix/signals.h"

#include <climits>
#include <csetjmp>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

// No other thread holds a lock of the heap for two of these.
const timespec probe_interval = {0, 150000000};

struct HeapProbe {
    sigjmp_buf exit;
    int* volatile awaited;
    volatile bool under_way;
} heap_probe;

void take_each_heap_lock() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // its successor needs glibc 2.33
    mallinfo();
#pragma GCC diagnostic pop
}

} // namespace

// Its frames need not show a name: in glibc 2.43, free() jumps to a function that has none.
bool may_hold_heap(const Backtrace& backtrace) {
    Dl_info found = {};
    return dladdr(pointer_to<void>(backtrace.inner_frame(0)), &found) != 0 &&
           std::strstr(found.dli_fname, "/libc.so");
}

void unlock_heap() {
    sigevent tick = {};
    tick.sigev_notify = SIGEV_THREAD_ID;
    tick.sigev_signo = stop_signal;
    tick.sigev_value.sival_ptr = &heap_probe;
    tick._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    const itimerspec schedule = {probe_interval, probe_interval};
    // Not through the C library, whose timers may allocate.
    int timer = 0;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &tick, &timer) != 0)
        return;
    heap_probe.awaited = nullptr;
    if (sigsetjmp(heap_probe.exit, 1) == 0) {
        heap_probe.under_way = true;
        syscall(SYS_timer_settime, timer, 0, &schedule, nullptr);
        take_each_heap_lock();
    }
    heap_probe.under_way = false;
    syscall(SYS_timer_delete, timer);
}

bool watch_heap_probe(const siginfo_t& info, const Registers& registers) {
    if (info.si_code != SI_TIMER || info.si_value.sival_ptr != &heap_probe)
        return false;
    int* lock = heap_probe.under_way ? registers.awaited_lock() : nullptr;
    if (lock && lock == heap_probe.awaited) {
        __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
        syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, INT_MAX);
        siglongjmp(heap_probe.exit, 1);
    }
    heap_probe.awaited = lock;
    return true;
}

} // namespace detail
} // namespace livecpp
