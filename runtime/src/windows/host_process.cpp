// The environment, the pipes of a prompt that joins, and the end of the host.
#include "../host_process.h"

#include "../destructors.h"
#include "../lasting.h"
#include "../modules.h"
#include "../threads.h"
#include "system.h"

#include <livecpp/livecpp.h>
#include <livecpp/reactor/engine.h>

#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <io.h>

namespace livecpp {
namespace detail {
namespace {

struct AtExit {
    Mutex mutex;
    std::vector<Destructor> destructors;
};

void destroy_latest() {
    AtExit& list = lasting<AtExit>();
    Lock lock(list.mutex);
    const Destructor latest = list.destructors.back();
    list.destructors.pop_back();
    lock.unlock();
    latest.function(latest.object);
}

/// Null on failure.
HANDLE copy_handle(uint64_t owner, uint64_t number) {
    if (owner == 0)
        return handle_of_unix_descriptor(number);
    HANDLE process = OpenProcess(PROCESS_DUP_HANDLE, FALSE, static_cast<DWORD>(owner));
    HANDLE copy = nullptr;
    if (process) {
        DuplicateHandle(process, pointer_to<void>(number), GetCurrentProcess(), &copy, 0, FALSE,
                        DUPLICATE_SAME_ACCESS);
        CloseHandle(process);
    }
    return copy;
}

} // namespace

std::string take_variable(const char* name) {
    wchar_t value[512] = {};
    if (GetEnvironmentVariableW(wide(name).c_str(), value, 512) == 0)
        return "";
    _putenv((name + std::string("=")).c_str());
    return narrow(value);
}

// The prompt's process id, or zero outside Wine, and then its own numbers for the two pipes.
bool receive_pipes(Connection& connection, Reader& reader) {
    const uint64_t owner = reader.number();
    const uint64_t numbers[] = {reader.number(), reader.number()};
    if (!reader.well_formed())
        return false;
    for (const uint64_t number : numbers) {
        HANDLE pipe = copy_handle(owner, number);
        if (!pipe)
            return false;
        // Not as text: the prompt shows a line's end as it is.
        connection.descriptors.push_back(
            _open_osfhandle(reinterpret_cast<intptr_t>(pipe), _O_WRONLY | _O_NOINHERIT));
    }
    return true;
}

uint64_t process_id() { return GetCurrentProcessId(); }

std::string executable_path() { return path_of(0); }

std::string working_folder() {
    std::wstring folder(32768, L'\0');
    folder.resize(GetCurrentDirectoryW(static_cast<DWORD>(folder.size()), &folder[0]));
    return narrow(folder);
}

/// For LIVECPP_FIND in the host's libraries.
extern "C" LIVECPP_EXPORT long long livecpp_find_in_runtime(const char* name) {
#define LIVECPP_ENTRY_FOR(symbol) {#symbol, reinterpret_cast<long long>(&(symbol))}
    const std::pair<std::string, long long> entries[] = {
        LIVECPP_ENTRY_FOR(job_is_waiting),  LIVECPP_ENTRY_FOR(script_is_waiting),
        LIVECPP_ENTRY_FOR(run_waiting_job), LIVECPP_ENTRY_FOR(note_that_host_polls),
        LIVECPP_ENTRY_FOR(add_exposed),     LIVECPP_ENTRY_FOR(remove_exposed),
        LIVECPP_ENTRY_FOR(reactor_engine)};
    for (const auto& entry : entries)
        if (entry.first == name)
            return entry.second;
    return 0;
}

void call_after_fork(void (*)()) {}

int register_at_exit(void (*function)(void*), void* object, void*) {
    AtExit& list = lasting<AtExit>();
    const Lock lock(list.mutex);
    list.destructors.push_back({function, object, 0});
    return std::atexit(destroy_latest);
}

void ask_host_to_end() { std::raise(SIGTERM); }

void end_host_at_once() {
    for (;;)
        TerminateProcess(GetCurrentProcess(), 0);
}

} // namespace detail
} // namespace livecpp
