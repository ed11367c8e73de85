// Named pipes, and their use as channels.
#ifndef LIVECPP_WINDOWS_PIPES_H
#define LIVECPP_WINDOWS_PIPES_H

#include "system.h"

namespace livecpp {
namespace detail {

/// Takes over a handle that is open for overlapped reading and writing.
int channel_of(HANDLE pipe);

/// One instance of a pipe that only this user on this machine can open. Null on failure.
HANDLE serve_pipe(const std::string& name, bool is_first);
/// Null on failure.
HANDLE open_pipe(const std::string& name, DWORD flags);

/// One read, write or wait for a client at a time.
class Overlapped {
public:
    Overlapped() { state.hEvent = CreateEventW(nullptr, TRUE, TRUE, nullptr); }
    Overlapped(const Overlapped&) = delete;
    Overlapped& operator=(const Overlapped&) = delete;
    ~Overlapped() { CloseHandle(state.hEvent); }

    /// Waits for the call that returned `started`. False if it failed.
    bool finish(HANDLE pipe, BOOL started, DWORD& size) {
        return (started != 0 || GetLastError() == ERROR_IO_PENDING) &&
               GetOverlappedResult(pipe, &state, &size, TRUE) != 0;
    }

    OVERLAPPED state = {};
};

} // namespace detail
} // namespace livecpp

#endif
