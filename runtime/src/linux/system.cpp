// Processes, sockets, threads and signals, where Linux has ways of its own.
#include "../posix/system.h"

#include "../channel.h"
#include "../host_process.h"
#include "../posix/signals.h"
#include "../threads.h"
#include "frames.h"

#include <livecpp/livecpp.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

char** environment() { return environ; }

std::string executable_path() {
    char executable[PATH_MAX] = {};
    return readlink("/proc/self/exe", executable, sizeof executable - 1) > 0 ? executable : "";
}

int open_socket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

void open_socket_pair(int (&ends)[2]) { socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); }

int accept_socket(int listener) { return accept4(listener, nullptr, nullptr, SOCK_CLOEXEC); }

ssize_t receive_message(int socket, msghdr& message) {
    return recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
}

bool peer_is_this_user(int socket) {
    ucred peer = {};
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int new_bell() { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }

void ring(int bell) { eventfd_write(bell, 1); }

void silence(int bell) {
    eventfd_t ignored = 0;
    eventfd_read(bell, &ignored);
}

void start_named_thread(const char* name, void* (*body)(void*), void* argument) {
    pthread_t thread = {};
    if (pthread_create(&thread, nullptr, body, argument) == 0) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
}

Range stack_of_this_thread() {
    pthread_attr_t attributes;
    void* start = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    return {reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start) + size};
}

void copy_main_signal_mask() {
    FILE* status = std::fopen("/proc/self/status", "re");
    if (!status)
        return;
    const char key[] = "SigBlk:";
    for (char line[256]; std::fgets(line, sizeof line, status);) {
        if (std::strncmp(line, key, std::strlen(key)) != 0)
            continue;
        const unsigned long long blocked = std::strtoull(line + std::strlen(key), nullptr, 16);
        sigset_t mask;
        sigemptyset(&mask);
        for (int signal = 1; signal < NSIG; ++signal)
            if ((blocked >> (signal - 1) & 1U) != 0)
                sigaddset(&mask, signal);
        pthread_sigmask(SIG_SETMASK, &mask, nullptr);
        break;
    }
    std::fclose(status);
}

bool was_sent(const siginfo_t& info) { return info.si_code <= 0; }

bool is_bad_access(const siginfo_t& info) { return info.si_signo == SIGSEGV && !was_sent(info); }

bool names_address(const siginfo_t& info) {
    return (info.si_signo == SIGSEGV || info.si_signo == SIGBUS) && !was_sent(info) &&
           info.si_code != SI_KERNEL;
}

bool waits_for_input(uintptr_t call) {
    const uintptr_t calls[] = {SYS_read,   SYS_readv,   SYS_recvfrom, SYS_recvmsg,
                               SYS_accept, SYS_accept4, SYS_wait4,    SYS_waitid};
    return std::find(std::begin(calls), std::end(calls), call) != std::end(calls);
}

void send_nudge(pthread_t thread) { pthread_sigqueue(thread, stop_signal, sigval()); }

bool is_nudge(const siginfo_t& info) { return info.si_code == SI_QUEUE; }

} // namespace detail
} // namespace livecpp

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap=main chooses these names.
extern "C" int __real_main(int argc, char** argv, char** environment);
extern "C" LIVECPP_EXPORT int __wrap_main(int argc, char** argv, char** environment);

int __wrap_main(int argc, char** argv, char** environment) {
    livecpp::detail::before_main();
    return __real_main(argc, argv, environment);
}
// NOLINTEND(bugprone-reserved-identifier)
