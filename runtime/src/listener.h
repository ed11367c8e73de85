// How a host and a prompt find each other.
#ifndef LIVECPP_LISTENER_H
#define LIVECPP_LISTENER_H

#include <string>

namespace livecpp {
namespace detail {

/// The channel that `--attach` connects to, or -1 after saying why on stderr.
int open_listener();

/// For a listener that is ready. -1 unless the peer is this user.
int accept_peer(int listener);

/// The channel to the prompt that launched the host with this in LIVECPP_SOCKET, or -1.
int reach_launcher(const std::string& address);

} // namespace detail
} // namespace livecpp

#endif
