// Starts livecpp with orders on its stdin and messages on its stderr. Before the orders come two handles: its
// pipe to the host, and an event that stands for Ctrl-C. cli/os/windows/connection.rs reads them.
#include "../child.h"

#include "../channel.h"
#include "pipes.h"

#include <vector>

namespace livecpp {
namespace detail {
namespace {

struct PipePair {
    explicit PipePair(DWORD their_flags) {
        LARGE_INTEGER now = {};
        QueryPerformanceCounter(&now);
        const std::string name = R"(\\.\pipe\livecpp-)" + std::to_string(GetCurrentThreadId()) + "-" +
                                 std::to_string(reinterpret_cast<uintptr_t>(this)) + "-" +
                                 std::to_string(now.QuadPart);
        ours = serve_pipe(name, true);
        theirs = ours ? open_pipe(name, their_flags) : nullptr;
    }
    PipePair(const PipePair&) = delete;
    PipePair& operator=(const PipePair&) = delete;
    ~PipePair() {
        for (HANDLE end : {ours, theirs})
            if (end)
                CloseHandle(end);
    }
    int take_ours() {
        const int channel = channel_of(ours);
        ours = nullptr;
        return channel;
    }

    HANDLE ours;
    HANDLE theirs;
};

/// Unlike CreateProcess, this does not look in the working folder. Empty on failure.
std::wstring find_program(const std::string& program) {
    std::wstring folders(32768, L'\0');
    folders.resize(GetEnvironmentVariableW(L"PATH", &folders[0], static_cast<DWORD>(folders.size())));
    const bool is_path = program.find_first_of("/\\") != std::string::npos;
    std::wstring found(32768, L'\0');
    found.resize(SearchPathW(is_path ? L"." : folders.c_str(), wide(program).c_str(), L".exe",
                             static_cast<DWORD>(found.size()), &found[0], nullptr));
    return found;
}

/// The child inherits nothing else. The first two are its input and its output.
bool spawn_child(const std::wstring& program, std::vector<HANDLE> handles) {
    for (HANDLE handle : handles)
        if (!handle || SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) == 0)
            return false;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<char> room(size);
    STARTUPINFOEXW startup = {};
    startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
    if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) == 0)
        return false;
    startup.StartupInfo.cb = sizeof startup;
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdInput = handles[0];
    startup.StartupInfo.hStdOutput = startup.StartupInfo.hStdError = handles[1];
    std::wstring command = L'"' + program + L"\" console";
    PROCESS_INFORMATION child = {};
    // With a hidden console of its own, it takes none of the terminal's Ctrl-C.
    const bool has_started =
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  static_cast<void*>(handles.data()), handles.size() * sizeof(HANDLE),
                                  nullptr, nullptr) != 0 &&
        CreateProcessW(program.c_str(), &command[0], nullptr, nullptr, TRUE,
                       CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                       &startup.StartupInfo, &child) != 0;
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (has_started) {
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    return has_started;
}

} // namespace

bool start_console(const std::string& program, ConsoleProcess& started, std::string& error) {
    PipePair orders(FILE_FLAG_OVERLAPPED);
    PipePair messages(0);
    PipePair host(FILE_FLAG_OVERLAPPED);
    HANDLE interrupt = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    const std::wstring path = find_program(program);
    if (path.empty() || !spawn_child(path, {orders.theirs, messages.theirs, host.theirs, interrupt})) {
        error = last_error();
        CloseHandle(interrupt);
        return false;
    }
    started = {reinterpret_cast<uintptr_t>(interrupt), orders.take_ours(), messages.take_ours(),
               host.take_ours()};
    const HANDLE further[] = {host.theirs, interrupt};
    send_all(started.orders, std::string(reinterpret_cast<const char*>(further), sizeof further));
    return true;
}

void interrupt_console(uintptr_t process) { SetEvent(pointer_to<void>(process)); }

void release_console(uintptr_t process) { CloseHandle(pointer_to<void>(process)); }

} // namespace detail
} // namespace livecpp
