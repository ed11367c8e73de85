// The socket that `--attach` connects to.
#ifndef LIVECPP_LISTENER_H
#define LIVECPP_LISTENER_H

namespace livecpp {
namespace detail {

/// The listening socket, or -1 after saying why on stderr.
int open_listener();

/// Whether `socket` is a socket with this user at its other end.
bool peer_is_this_user(int socket);

} // namespace detail
} // namespace livecpp

#endif
