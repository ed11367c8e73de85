// Threads and locks. There are no signals to keep from a thread.
#include "../threads.h"

#include "system.h"

#include <process.h>

namespace livecpp {
namespace detail {
namespace {

struct ThreadStart {
    void* (*body)(void*);
    void* argument;
};

unsigned __stdcall begin_thread(void* argument) {
    const ThreadStart start = *static_cast<ThreadStart*>(argument);
    delete static_cast<ThreadStart*>(argument);
    start.body(start.argument);
    return 0;
}

} // namespace

void start_thread(const char* name, void* (*body)(void*), void* argument) {
    auto* const thread = pointer_to<void>(
        _beginthreadex(nullptr, 0, begin_thread, new ThreadStart{body, argument}, 0, nullptr));
    if (auto* describe =
            system_function<HRESULT(HANDLE, const wchar_t*)>(L"kernelbase.dll", "SetThreadDescription"))
        describe(thread, wide(name).c_str());
    CloseHandle(thread);
}

void copy_main_signal_mask() {}

void block_all_signals() {}

int64_t thread_work_ms() {
    FILETIME unused = {};
    FILETIME work = {};
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &unused, &work);
    return static_cast<int64_t>(uint64_t{work.dwHighDateTime} << 32U | work.dwLowDateTime) / 10000;
}

void Mutex::lock() { AcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state)); }

void Mutex::unlock() { ReleaseSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state)); }

void Condition::wait_once(std::unique_lock<Mutex>& lock, int milliseconds) {
    SleepConditionVariableSRW(reinterpret_cast<CONDITION_VARIABLE*>(&state),
                              reinterpret_cast<SRWLOCK*>(&lock.mutex()->state),
                              milliseconds < 0 ? INFINITE : static_cast<DWORD>(milliseconds), 0);
}

void Condition::notify_all() { WakeAllConditionVariable(reinterpret_cast<CONDITION_VARIABLE*>(&state)); }

} // namespace detail
} // namespace livecpp
