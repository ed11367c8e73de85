// Channels are sockets.
#include "../channel.h"

#include "system.h"

#include <cerrno>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

void collect_descriptors(msghdr& message, std::vector<int>& descriptors) {
    const cmsghdr* control = CMSG_FIRSTHDR(&message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    const int* first = reinterpret_cast<const int*>(CMSG_DATA(control));
    descriptors.insert(descriptors.end(), first, first + (control->cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

} // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the iovec.
ptrdiff_t receive_some(int channel, char* bytes, size_t size, std::vector<int>& descriptors) {
    alignas(cmsghdr) char control[CMSG_SPACE(descriptor_limit * sizeof(int))];
    iovec space = {bytes, size};
    msghdr message = {};
    message.msg_iov = &space;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    const ssize_t received = receive_message(channel, message);
    if (received <= 0)
        return received < 0 && errno == EAGAIN ? 0 : -1;
    collect_descriptors(message, descriptors);
    return received;
}

size_t send_some(int channel, const std::string& bytes) {
    const ssize_t sent = ::send(channel, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    return sent > 0 ? static_cast<size_t>(sent) : 0;
}

void send_all(int channel, const std::string& bytes) {
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t sent = ::send(channel, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += static_cast<size_t>(sent);
        else if (errno != EINTR)
            return;
    }
}

void close_channel(int channel) { close(channel); }

bool wait_for_any(std::vector<Watched>& watched, int milliseconds) {
    std::vector<pollfd> polled;
    polled.reserve(watched.size());
    for (const Watched& one : watched)
        polled.push_back({one.channel, static_cast<short>(one.has_unsent ? POLLIN | POLLOUT : POLLIN), 0});
    ::poll(polled.data(), polled.size(), milliseconds);
    for (size_t index = 0; index < polled.size(); ++index) {
        if (polled[index].revents == POLLNVAL)
            return false;
        watched[index].is_ready = polled[index].revents != 0;
    }
    return true;
}

} // namespace detail
} // namespace livecpp
