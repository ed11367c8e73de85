// Windows cannot wait on pipes together, so each channel has a thread that gathers what comes.
#include "../channel.h"

#include "../lasting.h"
#include "../threads.h"
#include "pipes.h"

#include <algorithm>
#include <map>
#include <memory>

namespace livecpp {
namespace detail {
namespace {

/// Nothing tells when there is room to send.
const int sending_patience_ms = 5;

/// A bell has no pipe, and has received something while it rings.
struct Channel {
    Channel() = default;
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() {
        if (!pipe)
            return;
        CancelIoEx(pipe, nullptr);
        WaitForSingleObject(writing.state.hEvent, is_sending ? INFINITE : 0);
        CloseHandle(pipe);
    }

    HANDLE pipe = nullptr;
    std::string received;
    size_t taken = 0;
    bool has_ended = false;
    /// What send_some() has left Windows to write.
    std::string sending;
    bool is_sending = false;
    Overlapped writing;
};

using SharedChannel = std::shared_ptr<Channel>;

struct Channels {
    Mutex mutex;
    Condition changed;
    std::map<int, SharedChannel> open;
    int next = 0;

    int add(SharedChannel channel) {
        const Lock lock(mutex);
        open[next] = std::move(channel);
        return next++;
    }

    /// With the lock held.
    SharedChannel find(int number) { return open.count(number) != 0 ? open[number] : nullptr; }
};

SharedChannel channel_numbered(int number) {
    const Lock lock(lasting<Channels>().mutex);
    return lasting<Channels>().find(number);
}

void* gather(void* number) {
    Channels& channels = lasting<Channels>();
    const SharedChannel channel = channel_numbered(static_cast<int>(reinterpret_cast<uintptr_t>(number)));
    Overlapped reading;
    for (bool is_open = channel != nullptr; is_open;) {
        char chunk[16384];
        DWORD size = 0;
        const BOOL started = ReadFile(channel->pipe, chunk, sizeof chunk, nullptr, &reading.state);
        const DWORD error = GetLastError();
        Lock lock(channels.mutex);
        if (channel->has_ended) // it was closed just before the read began
            CancelIoEx(channel->pipe, nullptr);
        lock.unlock();
        SetLastError(error);
        is_open = reading.finish(channel->pipe, started, size) && size > 0;
        lock.lock();
        channel->received.append(chunk, size);
        channel->has_ended |= !is_open;
        channels.changed.notify_all();
    }
    return nullptr;
}

void set_ringing(int bell, bool ringing) {
    Channels& channels = lasting<Channels>();
    const Lock lock(channels.mutex);
    if (const SharedChannel channel = channels.find(bell))
        channel->received.resize(ringing ? 1 : 0);
    channels.changed.notify_all();
}

} // namespace

int channel_of(HANDLE pipe) {
    const auto channel = std::make_shared<Channel>();
    channel->pipe = pipe;
    const int number = lasting<Channels>().add(channel);
    start_thread("livecpp-read", gather, pointer_to<void>(static_cast<uintptr_t>(number)));
    return number;
}

ptrdiff_t receive_some(int channel, char* bytes, size_t size, std::vector<int>&) {
    const Lock lock(lasting<Channels>().mutex);
    const SharedChannel found = lasting<Channels>().find(channel);
    if (!found || (found->received.empty() && found->has_ended))
        return -1;
    size = found->received.copy(bytes, size, found->taken);
    found->taken += size;
    if (found->taken == found->received.size()) {
        found->received.clear();
        found->taken = 0;
    }
    return static_cast<ptrdiff_t>(size);
}

size_t send_some(int channel, const std::string& bytes) {
    const SharedChannel found = channel_numbered(channel);
    if (!found || (found->is_sending && WaitForSingleObject(found->writing.state.hEvent, 0) != WAIT_OBJECT_0))
        return 0;
    found->sending = bytes;
    found->is_sending = WriteFile(found->pipe, found->sending.data(), static_cast<DWORD>(bytes.size()),
                                  nullptr, &found->writing.state) == 0 &&
                        GetLastError() == ERROR_IO_PENDING;
    return bytes.size();
}

void send_all(int channel, const std::string& bytes) {
    const SharedChannel found = channel_numbered(channel);
    Overlapped writing;
    DWORD sent = 0;
    for (size_t done = 0; found && done < bytes.size(); done += sent) {
        const auto left = static_cast<DWORD>(bytes.size() - done);
        if (!writing.finish(found->pipe, WriteFile(found->pipe, &bytes[done], left, nullptr, &writing.state),
                            sent))
            return;
    }
}

void close_channel(int channel) {
    Channels& channels = lasting<Channels>();
    const Lock lock(channels.mutex);
    const SharedChannel found = channels.find(channel);
    if (found && found->pipe) {
        found->has_ended = true;
        CancelIoEx(found->pipe, nullptr);
    }
    channels.open.erase(channel);
}

int new_bell() { return lasting<Channels>().add(std::make_shared<Channel>()); }

void ring(int bell) { set_ringing(bell, true); }

void silence(int bell) { set_ringing(bell, false); }

bool wait_for_any(std::vector<Watched>& watched, int milliseconds) {
    Channels& channels = lasting<Channels>();
    Lock lock(channels.mutex);
    const auto look = [&] {
        for (Watched& one : watched) {
            const SharedChannel channel = channels.find(one.channel);
            one.is_ready = channel && (channel->has_ended || !channel->received.empty());
        }
        return std::any_of(watched.begin(), watched.end(), [](const Watched& one) { return one.is_ready; });
    };
    const bool has_unsent =
        std::any_of(watched.begin(), watched.end(), [](const Watched& one) { return one.has_unsent; });
    if (!look())
        channels.changed.wait_once(lock, has_unsent ? sending_patience_ms : milliseconds);
    look();
    return true;
}

} // namespace detail
} // namespace livecpp
