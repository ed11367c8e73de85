// The transport thread: accepts connections, lets one at a time be the prompt, and cleans up after it.
#include "transport.h"

#include "dispatch.h"
#include "lasting.h"
#include "listener.h"
#include "plugins.h"
#include "requests.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

const size_t connection_limit = 16;

class Transport {
public:
    void adopt(Connection connection) {
        start();
        const std::lock_guard<std::mutex> lock(arrivals_mutex);
        arrivals.push_back(std::move(connection));
        eventfd_write(wake, 1);
    }

    void listen() {
        start();
        std::call_once(listening, [&] { listener = open_listener(); });
        eventfd_write(wake, 1);
    }

    std::atomic<int> launcher{-1};
    bool ends_with_prompt = false;

private:
    void start() {
        std::call_once(started, [&] {
            wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
            pthread_atfork(nullptr, nullptr, [] { lasting<Transport>().close_in_child(); });
            start_thread("livecpp", [](void*) -> void* {
                while (lasting<Transport>().serve_once()) {
                }
                return nullptr;
            });
        });
    }

    /// False when the host has closed the runtime's descriptors, as a daemon may.
    bool serve_once() {
        std::vector<pollfd> watched = {{wake, POLLIN, 0}, {listener, POLLIN, 0}};
        for (const Connection& connection : connections)
            watched.push_back({connection.socket, POLLIN, 0});
        for (const int pipe : unread_pipes)
            watched.push_back({pipe, POLLIN, 0});
        ::poll(watched.data(), watched.size(), prompt ? prompt->patience_ms() : -1);
        if (std::any_of(watched.begin(), watched.end(), [](pollfd one) { return one.revents == POLLNVAL; }))
            return false;

        eventfd_t ignored = 0;
        if (watched[0].revents != 0)
            eventfd_read(wake, &ignored);
        if (prompt && !prompt->follow_job())
            prompt.reset();
        for (size_t index = 0; index < connections.size(); ++index)
            if (watched[index + 2].revents != 0 && !serve(connections[index]))
                drop(connections[index]);
        connections.erase(std::remove_if(connections.begin(), connections.end(),
                                         [](const Connection& one) { return one.socket < 0; }),
                          connections.end());
        unread_pipes.erase(std::remove_if(unread_pipes.begin(), unread_pipes.end(), discard_or_close),
                           unread_pipes.end());
        if (watched[1].revents != 0)
            accept_connection();
        const std::lock_guard<std::mutex> lock(arrivals_mutex);
        connections.insert(connections.end(), arrivals.begin(), arrivals.end());
        arrivals.clear();
        return true;
    }

    void accept_connection() {
        const int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
        if (socket < 0) {
            ::poll(nullptr, 0, 10); // out of descriptors, most likely: do not spin
        } else if (connections.size() < connection_limit && peer_is_this_user(socket)) {
            greet(socket);
            connections.emplace_back(socket);
        } else {
            close(socket);
        }
    }

    /// False when the connection is to be closed.
    bool serve(Connection& connection) {
        std::string message;
        if (!connection.receive())
            return false;
        if (!connection.take_message(message))
            return true;
        Reader reader(message);
        const uint64_t kind = reader.number();
        if (kind > static_cast<uint64_t>(Request::quit))
            return false;
        const auto request = static_cast<Request>(kind);
        if (request == Request::quit && connection.socket == launcher)
            return quit();
        if (is_prompt(connection))
            return prompt->serve(request, reader);
        return request == Request::join && reader.well_formed() && join(connection);
    }

    /// The descriptors are the write ends for submissions' stdout and stderr, then every read end.
    bool join(Connection& connection) {
        std::vector<int>& pipes = connection.descriptors;
        if (pipes.size() < 2)
            return false;
        if (connection.socket != launcher)
            Writer(Reply::answer).number(prompt ? 0 : 1).number(next_plugin_id()).send(connection.socket);
        if (prompt) { // it may ask again
            connection.close_descriptors();
            return connection.socket != launcher;
        }
        prompt.reset(new Prompt(connection.socket, {{pipes[0], pipes[1]}, wake, connection.console}));
        prompt_pipes.assign(pipes.begin() + 2, pipes.end());
        pipes.clear();
        return true;
    }

    bool quit() const {
        if (ends_with_prompt)
            std::exit(0);
        flush_output();
        kill(getpid(), SIGTERM);
        return true;
    }

    void drop(Connection& connection) {
        if (is_prompt(connection)) {
            prompt->leave();
            if (!prompt->follow_job())
                prompt.reset();
            // With no reader, a write to these would raise SIGPIPE; with an idle one, it would block.
            unread_pipes.insert(unread_pipes.end(), prompt_pipes.begin(), prompt_pipes.end());
            prompt_pipes.clear();
        }
        if (connection.socket == launcher) {
            if (ends_with_prompt)
                _exit(0);
            launcher = -1;
            listen();
            resume_host();
        }
        connection.close();
    }

    static bool discard_or_close(int pipe) {
        char discarded[16384];
        if (read(pipe, discarded, sizeof discarded) != 0)
            return false;
        close(pipe);
        return true;
    }

    bool is_prompt(const Connection& connection) const { return prompt && prompt->is_on(connection.socket); }

    // A forked child that kept the sockets would hide the host's exit from the prompt.
    void close_in_child() {
        close(listener.exchange(-1));
        for (Connection& connection : connections)
            connection.close();
    }

    std::once_flag started;
    std::once_flag listening;
    std::atomic<int> listener{-1};
    int wake = -1;
    std::mutex arrivals_mutex;
    std::vector<Connection> arrivals;
    std::vector<Connection> connections;
    std::unique_ptr<Prompt> prompt;
    std::vector<int> prompt_pipes;
    std::vector<int> unread_pipes;
};

} // namespace

void greet(int socket) {
    char executable[PATH_MAX] = {};
    const ssize_t size = readlink("/proc/self/exe", executable, sizeof executable - 1);
    Writer hello(Reply::hello);
    hello.number(protocol_version).number(static_cast<uint64_t>(getpid())).text(size > 0 ? executable : "");
    hello.send(socket);
}

void serve_launcher(int socket) {
    lasting<Transport>().launcher = socket;
    lasting<Transport>().adopt(Connection(socket));
}

void serve_console(int socket, const void* console) {
    greet(socket);
    Connection connection(socket);
    connection.console = console;
    lasting<Transport>().adopt(connection);
}

void serve_attachers() { lasting<Transport>().listen(); }

void end_with_prompt() { lasting<Transport>().ends_with_prompt = true; }

} // namespace detail
} // namespace livecpp
