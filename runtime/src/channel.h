// Streams of bytes to another process, and bells between threads. Each is known by a number, or -1.
#ifndef LIVECPP_CHANNEL_H
#define LIVECPP_CHANNEL_H

#include <cstddef>
#include <string>
#include <vector>

namespace livecpp {
namespace detail {

const size_t descriptor_limit = 8;

/// Never waits. Zero if nothing has come, and negative once the peer is gone. Descriptors that came with the
/// bytes are added to `descriptors`.
ptrdiff_t receive_some(int channel, char* bytes, size_t size, std::vector<int>& descriptors);
/// Never waits. Returns how much was taken.
size_t send_some(int channel, const std::string& bytes);
/// A failure is left for the next read to find.
void send_all(int channel, const std::string& bytes);
void close_channel(int channel);

/// A channel that is ready from ring() until silence().
int new_bell();
void ring(int bell);
void silence(int bell);

struct Watched {
    int channel;
    /// Room to send ends the wait too.
    bool has_unsent;
    bool is_ready;
};

/// Waits for ever if the time is negative. False when the host has closed one of them, as a daemon may.
bool wait_for_any(std::vector<Watched>& watched, int milliseconds);

} // namespace detail
} // namespace livecpp

#endif
