// The `livecpp console` process that compiles for a Console. cli/host/console.rs is the other side.
#ifndef LIVECPP_CHILD_H
#define LIVECPP_CHILD_H

#include "wire.h"

#include <atomic>

namespace livecpp {
namespace detail {

/// Only wait() waits for the process.
class Child {
public:
    Child() = default;
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { dismiss(); }

    /// The process joins the host as its prompt, and leaves its jobs to run_console_job(this).
    /// False, with a message, if it cannot be started.
    bool start(const std::string& program);
    /// The process builds modules, and does not join the host.
    bool start_for_modules(const std::string& program);
    bool is_running() const { return orders.socket >= 0; }
    void send(const Writer& order);
    /// Moves what is ready in both directions. True if that completed an answer.
    bool exchange(std::string& answer);
    /// Until exchange() has something to do, or `other` is readable.
    void wait(int other) const;
    void interrupt() const;

    /// What it has written to stderr.
    std::string messages;

private:
    /// Returns the channel on which it may join the host, or -1.
    int launch(const std::string& program, const char* cure);
    void dismiss();

    std::atomic<uintptr_t> process{0};
    Connection orders{-1};
    int message_socket = -1;
    std::string unsent;
};

/// A process that has just started, and the channels to it.
struct ConsoleProcess {
    uintptr_t process;
    int orders;
    int messages;
    int host;
};

bool start_console(const std::string& program, ConsoleProcess& started, std::string& error);
void interrupt_console(uintptr_t process);
/// For one that is about to end.
void release_console(uintptr_t process);

} // namespace detail
} // namespace livecpp

#endif
