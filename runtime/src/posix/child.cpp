// Starts `livecpp console` with orders on its stdin, messages on its stderr and the host on descriptor 3.
#include "../child.h"

#include "../address.h"
#include "../threads.h"
#include "system.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

const int host_descriptor = 3;

struct SocketPair {
    SocketPair() { open_socket_pair(ends); }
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
    if (is_privileged()) // a setuid program must not run what its user's PATH leads to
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
    const int error = posix_spawnp(&process, words[0], &files, &attributes, words, environment());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

void* reap_child(void* process) {
    waitpid(static_cast<pid_t>(reinterpret_cast<uintptr_t>(process)), nullptr, 0);
    return nullptr;
}

} // namespace

bool start_console(const std::string& program, ConsoleProcess& started, std::string& error) {
    SocketPair orders;
    SocketPair messages;
    SocketPair host;
    pid_t process = 0;
    const int failure = spawn_console(process, program, orders.theirs(), messages.theirs(), host.theirs());
    if (failure != 0) {
        error = std::strerror(failure);
        return false;
    }
    started = {static_cast<uintptr_t>(process), orders.take_ours(), messages.take_ours(), host.take_ours()};
    return true;
}

void interrupt_console(uintptr_t process) { kill(static_cast<pid_t>(process), SIGINT); }

void release_console(uintptr_t process) {
    start_thread("livecpp-reap", reap_child, pointer_to<void>(process));
}

} // namespace detail
} // namespace livecpp
