// The thread that owns the sockets.
#ifndef LIVECPP_TRANSPORT_H
#define LIVECPP_TRANSPORT_H

namespace livecpp {
namespace detail {

/// Sends the first message, whose start is the same in every version of the protocol.
void greet(int socket);

/// Serves the prompt that launched the host. Should it vanish, the host lives on and listens.
void serve_launcher(int socket);

/// Listens for `--attach`. Once this returns, a prompt can connect.
void serve_attachers();

/// Serves the child process of `console`, which is at the other end of `socket`.
void serve_console(int socket, const void* console);

/// Makes the host end when its prompt does.
void end_with_prompt();

} // namespace detail
} // namespace livecpp

#endif
