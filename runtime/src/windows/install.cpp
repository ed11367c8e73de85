// Maps an image, tells the unwinder of it, and looks at stacks.
#include "../install.h"

#include "system.h"

#include <climits>
#include <tlhelp32.h>

namespace livecpp {
namespace detail {

bool allocate_pages_at(uintptr_t start, size_t size) {
    return VirtualAlloc(pointer_to<void>(start), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

void register_unwinding(const Image& image) {
    const auto count = (image.unwinding.end - image.unwinding.begin) / sizeof(RUNTIME_FUNCTION);
    RtlAddFunctionTable(pointer_to<RUNTIME_FUNCTION>(image.unwinding.begin), static_cast<DWORD>(count),
                        image.start);
}

std::vector<uintptr_t> return_addresses() {
    std::vector<uintptr_t> addresses(USHRT_MAX);
    addresses.resize(
        RtlCaptureStackBackTrace(0, USHRT_MAX, reinterpret_cast<void**>(addresses.data()), nullptr));
    return addresses;
}

void visit_other_stacks(void (*visit)(uintptr_t word, void* state), void* state) {
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {};
    entry.dwSize = sizeof entry;
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
        if (entry.th32OwnerProcessID != GetCurrentProcessId() || entry.th32ThreadID == GetCurrentThreadId())
            continue;
        HANDLE thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, entry.th32ThreadID);
        if (!thread)
            continue;
        // It may hold any lock while it is stopped, so nothing here allocates.
        SuspendThread(thread);
        CONTEXT context = {};
        context.ContextFlags = CONTEXT_CONTROL;
        MEMORY_BASIC_INFORMATION stack = {};
        if (GetThreadContext(thread, &context) &&
            VirtualQuery(pointer_to<void>(context.Rsp), &stack, sizeof stack) != 0 &&
            stack.State == MEM_COMMIT && stack.Protect == PAGE_READWRITE) {
            visit(context.Rip, state);
            const uintptr_t end = reinterpret_cast<uintptr_t>(stack.BaseAddress) + stack.RegionSize;
            for (uintptr_t at = context.Rsp; at + sizeof at <= end; at += sizeof at)
                visit(*pointer_to<uintptr_t>(at), state);
        }
        ResumeThread(thread);
        CloseHandle(thread);
    }
    CloseHandle(snapshot);
}

} // namespace detail
} // namespace livecpp
