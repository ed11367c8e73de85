// Processes, sockets, threads and signals, where macOS has ways of its own.
#include "../posix/system.h"

#include "../channel.h"
#include "../host_process.h"
#include "../lasting.h"
#include "../posix/heap.h"
#include "../posix/signals.h"
#include "../threads.h"

#include <livecpp/livecpp.h>

#include <atomic>
#include <climits>
#include <crt_externs.h>
#include <cstdlib>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <map>
#include <unistd.h>

namespace livecpp {
namespace detail {

int host_main(int count, char** words, char** variables, char** facts) LIVECPP_NAMED("main");

namespace {

/// As on the main thread. Other threads get a sixteenth of it by default.
const size_t thread_stack_size = size_t(8) << 20U;

/// A bell is the reading end of a pipe.
struct Bells {
    Mutex mutex;
    std::map<int, int> writing_ends;
};

sigset_t mask_at_main;
std::atomic<bool> nudge_is_pending(false);

int uninherited(int descriptor) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

int with_status(int descriptor, int status) {
    fcntl(descriptor, F_SETFL, status);
    return descriptor;
}

} // namespace

// The linker has no --wrap, so it is told to start the program here.
extern "C" LIVECPP_EXPORT int livecpp_main(int count, char** words, char** variables, char** facts) {
    pthread_sigmask(SIG_SETMASK, nullptr, &mask_at_main);
    before_main();
    return host_main(count, words, variables, facts);
}

bool is_privileged() { return issetugid() != 0; }

char** environment() { return *_NSGetEnviron(); }

std::string executable_path() {
    char given[PATH_MAX] = {};
    char real[PATH_MAX] = {};
    uint32_t size = sizeof given;
    return _NSGetExecutablePath(given, &size) == 0 && realpath(given, real) ? real : "";
}

int open_socket() { return with_status(uninherited(socket(AF_UNIX, SOCK_STREAM, 0)), O_NONBLOCK); }

void open_socket_pair(int (&ends)[2]) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    for (const int end : ends)
        uninherited(end);
}

// It would take O_NONBLOCK from the listener.
int accept_socket(int listener) { return with_status(uninherited(accept(listener, nullptr, nullptr)), 0); }

ssize_t receive_message(int socket, msghdr& message) {
    const ssize_t received = recvmsg(socket, &message, MSG_DONTWAIT);
    const cmsghdr* control = received > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
    if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS)
        for (size_t index = 0; CMSG_LEN((index + 1) * sizeof(int)) <= control->cmsg_len; ++index)
            uninherited(reinterpret_cast<const int*>(CMSG_DATA(control))[index]);
    return received;
}

bool peer_is_this_user(int socket) {
    uid_t user = 0;
    gid_t group = 0;
    return getpeereid(socket, &user, &group) == 0 && user == geteuid();
}

int new_bell() {
    int ends[2] = {-1, -1};
    if (pipe(ends) != 0)
        return -1;
    for (const int end : ends)
        with_status(uninherited(end), O_NONBLOCK);
    const Lock lock(lasting<Bells>().mutex);
    lasting<Bells>().writing_ends[ends[0]] = ends[1];
    return ends[0];
}

void ring(int bell) {
    const Lock lock(lasting<Bells>().mutex);
    if (bell >= 0)
        write(lasting<Bells>().writing_ends[bell], "", 1);
}

void silence(int bell) {
    for (char rings[64]; read(bell, rings, sizeof rings) > 0;) {
    }
}

// A thread can only name itself.
void start_named_thread(const char*, void* (*body)(void*), void* argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack_size);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread = {};
    pthread_create(&thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
}

Range stack_of_this_thread() {
    const auto end = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
    return {end - pthread_get_stacksize_np(pthread_self()), end};
}

// No thread can read the mask of another.
void copy_main_signal_mask() { pthread_sigmask(SIG_SETMASK, &mask_at_main, nullptr); }

// The code of a fault looks the same when the signal was sent.
bool was_sent(const siginfo_t& info) {
    return info.si_pid != 0 &&
           (info.si_signo == SIGABRT || info.si_signo == SIGPIPE || info.si_signo == stop_signal);
}

// A page that is there but protected, such as the one below the stack, gives SIGBUS.
bool is_bad_access(const siginfo_t& info) { return info.si_signo == SIGSEGV || info.si_signo == SIGBUS; }

bool names_address(const siginfo_t& info) { return is_bad_access(info); }

// A signal cannot carry a value.
void send_nudge(pthread_t thread) {
    nudge_is_pending = true;
    pthread_kill(thread, stop_signal);
}

bool is_nudge(const siginfo_t&) { return nudge_is_pending.exchange(false); }

// The allocator's locks cannot be found, so they stay as abandoned code left them.
bool may_hold_heap(const Backtrace&) { return false; }
void unlock_heap() {}
bool watch_heap_probe(const siginfo_t&, const Registers&) { return false; }

} // namespace detail
} // namespace livecpp
