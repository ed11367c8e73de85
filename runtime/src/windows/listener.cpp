// Listens at \\.\pipe\livecpp-<pid>. cli/os/windows/connection.rs looks there.
#include "../listener.h"

#include "../channel.h"
#include "../lasting.h"
#include "../threads.h"
#include "pipes.h"

#include <cstdio>
#include <cstdlib>

namespace livecpp {
namespace detail {
namespace {

const char local_pipes[] = R"(\\.\pipe\livecpp-)";

struct Listener {
    std::string name = local_pipes + std::to_string(GetCurrentProcessId());
    int bell = new_bell();
    Mutex mutex;
    std::vector<HANDLE> accepted;
};

void* accept_peers(void* first) {
    Listener& listener = lasting<Listener>();
    Overlapped connecting;
    for (HANDLE pipe = first; pipe;) {
        DWORD size = 0;
        // A client that has left again is dropped as any other is.
        connecting.finish(pipe, ConnectNamedPipe(pipe, &connecting.state), size);
        // While an instance is open, no one else can take the name.
        HANDLE next = serve_pipe(listener.name, false);
        const Lock lock(listener.mutex);
        listener.accepted.push_back(pipe);
        ring(listener.bell);
        pipe = next;
    }
    return nullptr;
}

} // namespace

int open_listener() {
    const Listener& listener = lasting<Listener>();
    HANDLE pipe = serve_pipe(listener.name, true);
    if (!pipe) {
        std::fprintf(stderr, "livecpp: cannot listen at %s: %s\n", listener.name.c_str(),
                     last_error().c_str());
        return -1;
    }
    start_thread("livecpp-listen", accept_peers, pipe);
    return listener.bell;
}

int accept_peer(int listener) {
    Listener& state = lasting<Listener>();
    const Lock lock(state.mutex);
    HANDLE pipe = state.accepted.front();
    state.accepted.erase(state.accepted.begin());
    if (state.accepted.empty())
        silence(listener);
    return channel_of(pipe);
}

int reach_launcher(const std::string& address) {
    // A prompt outside Wine cannot open its pipes, so it hands down a socket as on Linux.
    const uint64_t descriptor = std::strtoull(address.c_str(), nullptr, 10);
    HANDLE pipe = descriptor > 0 ? handle_of_unix_descriptor(descriptor) : nullptr;
    prompt_is_outside_wine() = pipe != nullptr;
    if (address.compare(0, sizeof local_pipes - 1, local_pipes) == 0)
        pipe = open_pipe(address, FILE_FLAG_OVERLAPPED);
    return pipe ? channel_of(pipe) : -1;
}

} // namespace detail
} // namespace livecpp
