// Stand-ins for exit, abort and assert, and for the waits that Ctrl-C could not otherwise end.
#include "stand_ins.h"

#include "../guard.h"
#include "../interrupt.h"
#include "system.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

namespace livecpp {
namespace detail {
namespace {

/// A thread cannot be stopped inside a system call, so a submission waits in slices this long.
const DWORD slice_ms = 20;

/// What the import table held before `replacement` took its place.
template <typename Function, Function* replacement> struct Replaced {
    static Function* original;
};
template <typename Function, Function* replacement>
Function* Replaced<Function, replacement>::original = nullptr;
#define LIVECPP_ORIGINAL(replacement) Replaced<decltype(replacement), replacement>::original

const char* const exit_names[] = {"exit", "_exit", "_Exit", "quick_exit", "ExitProcess"};

template <int which> void exit_instead(int status) {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "%s(%d) was called", exit_names[which], status);
    Replaced<void(int), exit_instead<which>>::original(status);
}

void abort_instead() {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "abort() was called");
    LIVECPP_ORIGINAL(abort_instead)();
}

void assert_instead(const char* condition, const char* file, unsigned line) {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "assertion `%s` failed", condition);
    LIVECPP_ORIGINAL(assert_instead)(condition, file, line);
}

void wide_assert_instead(const wchar_t* condition, const wchar_t* file, unsigned line) {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "assertion `%s` failed", narrow(condition).c_str());
    LIVECPP_ORIGINAL(wide_assert_instead)(condition, file, line);
}

int raise_instead(int signal) {
    const char* cause = signal == SIGFPE    ? "arithmetic error"
                        : signal == SIGILL  ? "illegal instruction"
                        : signal == SIGSEGV ? "segmentation fault"
                                            : nullptr;
    if (cause && is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "%s", cause);
    return LIVECPP_ORIGINAL(raise_instead)(signal);
}

/// Calls `wait` with a time until that does not time out.
template <typename Wait> DWORD wait_in_slices(DWORD milliseconds, Wait wait) {
    if (milliseconds <= slice_ms || !is_guarded())
        return wait(milliseconds);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
    for (int64_t left = milliseconds; left > slice_ms;) {
        const DWORD result = wait(slice_ms);
        if (result != WAIT_TIMEOUT)
            return result;
        if (milliseconds != INFINITE)
            left = std::chrono::duration_cast<std::chrono::milliseconds>(deadline -
                                                                         std::chrono::steady_clock::now())
                       .count();
    }
    const auto rest =
        std::chrono::duration_cast<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    return wait(static_cast<DWORD>(std::max<int64_t>(0, rest.count() + 1)));
}

DWORD wait_instead(HANDLE object, DWORD milliseconds) {
    return wait_in_slices(milliseconds,
                          [&](DWORD time) { return LIVECPP_ORIGINAL(wait_instead)(object, time); });
}

DWORD wait_for_several_instead(DWORD count, const HANDLE* objects, BOOL all, DWORD milliseconds) {
    return wait_in_slices(milliseconds, [&](DWORD time) {
        return LIVECPP_ORIGINAL(wait_for_several_instead)(count, objects, all, time);
    });
}

void sleep_for_caller(DWORD milliseconds, void* caller) {
    wait_in_slices(milliseconds, [&](DWORD time) -> DWORD {
        static auto* const sleep = system_function<void(DWORD)>(L"kernel32.dll", "Sleep");
        sleep(time);
        if (is_guarded() && stop_is_requested())
            stop_sleeping(caller);
        return WAIT_TIMEOUT;
    });
}

void sleep_instead(DWORD milliseconds) { sleep_for_caller(milliseconds, LIVECPP_CALLER); }

/// MinGW's waits on an event, as a lock does.
int nanosleep_instead(const timespec* time, timespec* left) {
    const int64_t longest = INFINITE / 1000 - 2;
    if (!is_guarded() || time->tv_sec < 0 || time->tv_nsec < 0)
        return LIVECPP_ORIGINAL(nanosleep_instead)(time, left);
    const int64_t milliseconds =
        std::min<int64_t>(time->tv_sec, longest) * 1000 + (time->tv_nsec + 999999) / 1000000;
    sleep_for_caller(static_cast<DWORD>(milliseconds), LIVECPP_CALLER);
    return 0;
}

struct StandIn {
    const char* name;
    uintptr_t replacement;
    uintptr_t* original;
};

#define LIVECPP_STAND_IN(name, replacement)                                                                  \
    {name, reinterpret_cast<uintptr_t>(&(replacement)),                                                      \
     reinterpret_cast<uintptr_t*>(&LIVECPP_ORIGINAL(replacement))}

void replace_import(const char* name, uintptr_t entry) {
    static const StandIn stand_ins[] = {
        LIVECPP_STAND_IN(exit_names[0], exit_instead<0>),
        LIVECPP_STAND_IN(exit_names[1], exit_instead<1>),
        LIVECPP_STAND_IN(exit_names[2], exit_instead<2>),
        LIVECPP_STAND_IN(exit_names[3], exit_instead<3>),
        LIVECPP_STAND_IN(exit_names[4], exit_instead<4>),
        LIVECPP_STAND_IN("abort", abort_instead),
        LIVECPP_STAND_IN("_assert", assert_instead),
        LIVECPP_STAND_IN("_wassert", wide_assert_instead),
        LIVECPP_STAND_IN("raise", raise_instead),
        LIVECPP_STAND_IN("WaitForSingleObject", wait_instead),
        LIVECPP_STAND_IN("WaitForMultipleObjects", wait_for_several_instead),
        LIVECPP_STAND_IN("Sleep", sleep_instead),
        LIVECPP_STAND_IN("nanosleep", nanosleep_instead),
    };
    for (const StandIn& stand_in : stand_ins) {
        if (std::strcmp(stand_in.name, name) != 0)
            continue;
        const uintptr_t imported = *pointer_to<uintptr_t>(entry);
        if (*stand_in.original == 0)
            *stand_in.original = imported;
        // Else it is the function of another C library, or has been replaced already.
        if (*stand_in.original == imported)
            overwrite(entry, &stand_in.replacement, sizeof(uintptr_t));
    }
}

} // namespace

void install_stand_ins(uintptr_t image) {
    const IMAGE_DATA_DIRECTORY& directory =
        headers_of(image).OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT];
    if (directory.Size == 0)
        return;
    for (const auto* module = pointer_to<IMAGE_IMPORT_DESCRIPTOR>(image + directory.VirtualAddress);
         module->Name != 0; ++module) {
        const auto* names = pointer_to<uint64_t>(image + module->OriginalFirstThunk);
        for (size_t index = 0; module->OriginalFirstThunk != 0 && names[index] != 0; ++index)
            if ((names[index] & IMAGE_ORDINAL_FLAG64) == 0) // the name follows a hint
                replace_import(pointer_to<char>(image + names[index] + sizeof(WORD)),
                               image + module->FirstThunk + index * sizeof(uintptr_t));
    }
}

} // namespace detail
} // namespace livecpp
