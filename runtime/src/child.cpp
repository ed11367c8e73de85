// Starts `livecpp console` with orders on its stdin, messages on its stderr and the host on descriptor 3.
#include "child.h"

#include "address.h"
#include "dispatch.h"
#include "transport.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

const int host_descriptor = 3;

struct SocketPair {
    SocketPair() { socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); }
    SocketPair(const SocketPair&) = delete;
    SocketPair& operator=(const SocketPair&) = delete;
    ~SocketPair() {
        close(ends[0]);
        close(ends[1]);
    }
    int theirs() const { return ends[1]; }
    int take_ours() {
        const int ours = ends[0];
        ends[0] = -1;
        return ours;
    }

    int ends[2] = {-1, -1};
};

/// Returns an error number, or zero.
int spawn_console(pid_t& process, std::string program, int orders, int messages, int host) {
    if (getauxval(AT_SECURE) != 0) // a setuid program must not run what its user's PATH leads to
        return EPERM;
    if (orders < 0 || messages < 0 || host < 0)
        return EMFILE;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, orders, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, messages, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, host, host_descriptor);

    // It takes neither the host's signal settings nor the terminal's Ctrl-C.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    char subcommand[] = "console";
    char* const words[] = {&program[0], subcommand, nullptr};
    const int error = posix_spawnp(&process, words[0], &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

void* reap_child(void* process) {
    waitpid(static_cast<pid_t>(reinterpret_cast<uintptr_t>(process)), nullptr, 0);
    return nullptr;
}

} // namespace

bool Child::start(const std::string& program) {
    SocketPair for_orders;
    SocketPair for_messages;
    SocketPair for_host;
    pid_t started = 0;
    const int error =
        spawn_console(started, program, for_orders.theirs(), for_messages.theirs(), for_host.theirs());
    if (error != 0) {
        messages += "error: cannot start `" + program + "`: " + std::strerror(error) +
                    "; put livecpp on PATH, or give its path to livecpp::Console\n";
        return false;
    }
    process = started;
    orders = Connection(for_orders.take_ours());
    message_socket = for_messages.take_ours();
    serve_console(for_host.take_ours(), this);
    return true;
}

void Child::send(const Writer& order) { unsent += order.framed(); }

bool Child::exchange(std::string& answer) {
    if (!is_running())
        return false;
    const ssize_t sent =
        unsent.empty() ? 0 : ::send(orders.socket, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0)
        unsent.erase(0, static_cast<size_t>(sent));
    const bool connected = orders.receive();
    // Second, so that the messages that led to an answer are never behind it.
    char chunk[16384];
    for (ssize_t size = 0; (size = recv(message_socket, chunk, sizeof chunk, MSG_DONTWAIT)) > 0;)
        messages.append(chunk, static_cast<size_t>(size));
    if (!connected)
        dismiss();
    return connected && orders.take_message(answer);
}

void Child::wait(int other) const {
    const auto wanted = static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT);
    pollfd watched[] = {{orders.socket, wanted, 0}, {message_socket, POLLIN, 0}, {other, POLLIN, 0}};
    ::poll(watched, 3, -1);
}

void Child::interrupt() const {
    const pid_t running = process;
    if (running != 0)
        kill(running, SIGINT);
}

// It leaves when its orders end.
void Child::dismiss() {
    if (!is_running())
        return;
    orders.close();
    close(message_socket);
    unsent.clear();
    start_thread("livecpp-reap", reap_child, pointer_to<void>(static_cast<uintptr_t>(process.exchange(0))));
}

} // namespace detail
} // namespace livecpp
