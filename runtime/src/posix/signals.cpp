// Installs the guard's handlers and puts the host's back. Between jobs the runtime has none.
#include "signals.h"

#include "system.h"

#include <pthread.h>
#include <sys/mman.h>

namespace livecpp {
namespace detail {
namespace {

const int borrowed_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPIPE, stop_signal};
const size_t reserve_size = 65536;

struct sigaction host_actions[NSIG];
char handler_stack[262144];
Range held_reserve = {0, 0};

} // namespace

BorrowedSignals::BorrowedSignals(Handler handler) : installed(handler) {
    stack_t stack = {};
    stack.ss_sp = handler_stack;
    stack.ss_size = sizeof handler_stack;
    sigaltstack(&stack, &host_stack);

    struct sigaction action = {};
    action.sa_sigaction = handler;
    // SA_NODEFER, because walking a corrupt stack faults again.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER;
    sigaddset(&action.sa_mask, stop_signal);
    sigset_t needed;
    sigemptyset(&needed);
    for (const int signal : borrowed_signals) {
        // Read first: another thread may need it the moment ours is installed.
        sigaction(signal, nullptr, &host_actions[signal]);
        if (signal == SIGPIPE && host_actions[signal].sa_handler != SIG_DFL)
            continue;
        sigaction(signal, &action, nullptr);
        if (signal != SIGPIPE)
            sigaddset(&needed, signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &needed, &host_mask);
}

BorrowedSignals::~BorrowedSignals() {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : borrowed_signals) {
        struct sigaction current = {};
        sigaction(signal, nullptr, &current);
        if (current.sa_sigaction == installed) // else one was installed meanwhile, and stays
            sigaction(signal, &host_actions[signal], nullptr);
        if (sigismember(&host_mask, signal) == 1)
            sigaddset(&blocked, signal);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    sigaltstack(&host_stack, nullptr);
}

void pass_to_host(int signal, siginfo_t* info, void* context) {
    struct sigaction action = host_actions[signal];
    const bool sent = was_sent(*info);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        if (signal == stop_signal || (sent && action.sa_handler == SIG_IGN))
            return;
        // A fault happens again on return, so that a core dump shows the real instruction.
        sigaction(signal, &action, nullptr);
        if (sent || signal == SIGTRAP)
            raise(signal);
        return;
    }
    const auto flags = static_cast<unsigned>(action.sa_flags);
    if ((flags & SA_RESETHAND) != 0)
        host_actions[signal].sa_handler = SIG_DFL;
    if ((flags & SA_NODEFER) == 0)
        sigaddset(&action.sa_mask, signal);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
    if ((flags & SA_SIGINFO) != 0)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
}

void hold_stack_reserve() {
    static thread_local const Range stack = stack_of_this_thread();
    const uintptr_t begin = page_of(stack.begin) + page_size();
    const Range roomy = {begin + 4 * reserve_size, stack.end};
    // Probing also makes the kernel extend the main thread's stack that far.
    if (roomy.contains(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))) && is_mapped(begin) &&
        mprotect(pointer_to<void>(begin), reserve_size, PROT_NONE) == 0)
        held_reserve = {begin, begin + reserve_size};
}

Range release_stack_reserve() {
    const Range released = held_reserve;
    if (released.begin != 0)
        mprotect(pointer_to<void>(released.begin), reserve_size, PROT_READ | PROT_WRITE);
    held_reserve = {0, 0};
    return released;
}

} // namespace detail
} // namespace livecpp
