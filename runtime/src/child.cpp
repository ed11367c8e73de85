// Talks with `livecpp console` without waiting for it.
#include "child.h"

#include "channel.h"
#include "transport.h"

namespace livecpp {
namespace detail {

bool Child::start(const std::string& program) {
    const int host = launch(program, "give its path to livecpp::Console");
    if (is_running())
        serve_console(host, this);
    return is_running();
}

bool Child::start_for_modules(const std::string& program) {
    const int host = launch(program, "its path in LIVECPP_PROGRAM");
    if (is_running())
        close_channel(host);
    return is_running();
}

int Child::launch(const std::string& program, const char* cure) {
    ConsoleProcess started = {};
    std::string error;
    if (!start_console(program, started, error)) {
        messages +=
            "error: cannot start `" + program + "`: " + error + "; put livecpp on PATH, or " + cure + "\n";
        return -1;
    }
    process = started.process;
    orders = Connection(started.orders);
    message_socket = started.messages;
    return started.host;
}

void Child::send(const Writer& order) { unsent += order.framed(); }

bool Child::exchange(std::string& answer) {
    if (!is_running())
        return false;
    if (!unsent.empty())
        unsent.erase(0, send_some(orders.socket, unsent));
    const bool connected = orders.receive();
    // Second, so that the messages that led to an answer are never behind it.
    char chunk[16384];
    std::vector<int> none;
    for (ptrdiff_t size = 0; (size = receive_some(message_socket, chunk, sizeof chunk, none)) > 0;)
        messages.append(chunk, static_cast<size_t>(size));
    if (!connected)
        dismiss();
    return connected && orders.take_message(answer);
}

void Child::wait(int other) const {
    std::vector<Watched> watched = {
        {orders.socket, !unsent.empty(), false}, {message_socket, false, false}, {other, false, false}};
    wait_for_any(watched, -1);
}

void Child::interrupt() const {
    const uintptr_t running = process;
    if (running != 0)
        interrupt_console(running);
}

// It leaves when its orders end.
void Child::dismiss() {
    if (!is_running())
        return;
    orders.close();
    close_channel(message_socket);
    unsent.clear();
    release_console(process.exchange(0));
}

} // namespace detail
} // namespace livecpp
