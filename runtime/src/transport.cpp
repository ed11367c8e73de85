// The transport thread: accepts connections, lets one at a time be the prompt, and cleans up after it.
#include "transport.h"

#include "channel.h"
#include "dispatch.h"
#include "host_process.h"
#include "lasting.h"
#include "listener.h"
#include "plugins.h"
#include "requests.h"
#include "threads.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>

namespace livecpp {
namespace detail {
namespace {

const size_t connection_limit = 16;

class Transport {
public:
    void adopt(Connection connection) {
        start();
        const Lock lock(arrivals_mutex);
        arrivals.push_back(std::move(connection));
        ring(wake);
    }

    void listen() {
        start();
        static const int opened = listener = open_listener(); // once, whichever thread comes
        static_cast<void>(opened);
        ring(wake);
    }

    std::atomic<int> launcher{-1};
    bool ends_with_prompt = false;

private:
    void start() {
        const Lock lock(arrivals_mutex);
        if (wake >= 0)
            return;
        wake = new_bell();
        call_after_fork([] { lasting<Transport>().close_in_child(); });
        start_thread("livecpp", [](void*) -> void* {
            while (lasting<Transport>().serve_once()) {
            }
            return nullptr;
        });
    }

    /// False when the host has closed the runtime's descriptors, as a daemon may.
    bool serve_once() {
        std::vector<Watched> watched = {{wake, false, false}, {listener, false, false}};
        for (const Connection& connection : connections)
            watched.push_back({connection.socket, false, false});
        for (const int pipe : unread_pipes)
            watched.push_back({pipe, false, false});
        if (!wait_for_any(watched, prompt ? prompt->patience_ms() : -1))
            return false;

        if (watched[0].is_ready)
            silence(wake);
        if (prompt && !prompt->follow_job())
            prompt.reset();
        for (size_t index = 0; index < connections.size(); ++index)
            if (watched[index + 2].is_ready && !serve(connections[index]))
                drop(connections[index]);
        connections.erase(std::remove_if(connections.begin(), connections.end(),
                                         [](const Connection& one) { return one.socket < 0; }),
                          connections.end());
        unread_pipes.erase(std::remove_if(unread_pipes.begin(), unread_pipes.end(), discard_or_close),
                           unread_pipes.end());
        if (watched[1].is_ready)
            accept_connection();
        const Lock lock(arrivals_mutex);
        connections.insert(connections.end(), arrivals.begin(), arrivals.end());
        arrivals.clear();
        return true;
    }

    void accept_connection() {
        const int socket = accept_peer(listener);
        if (socket < 0)
            return;
        if (connections.size() < connection_limit) {
            greet(socket);
            connections.emplace_back(socket);
        } else {
            close_channel(socket);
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
        if (kind > static_cast<uint64_t>(Request::install))
            return false;
        const auto request = static_cast<Request>(kind);
        if (request == Request::quit && connection.socket == launcher)
            return quit();
        if (is_prompt(connection))
            return prompt->serve(request, reader);
        return request == Request::join && receive_pipes(connection, reader) && join(connection);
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
        ask_host_to_end();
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
                end_host_at_once();
            launcher = -1;
            listen();
            resume_host();
        }
        connection.close();
    }

    static bool discard_or_close(int pipe) {
        if (discard_output(pipe))
            return false;
        close_descriptor(pipe);
        return true;
    }

    bool is_prompt(const Connection& connection) const { return prompt && prompt->is_on(connection.socket); }

    // A forked child that kept the sockets would hide the host's exit from the prompt.
    void close_in_child() {
        close_channel(listener.exchange(-1));
        for (Connection& connection : connections)
            connection.close();
    }

    std::atomic<int> listener{-1};
    int wake = -1;
    Mutex arrivals_mutex;
    std::vector<Connection> arrivals;
    std::vector<Connection> connections;
    std::unique_ptr<Prompt> prompt;
    std::vector<int> prompt_pipes;
    std::vector<int> unread_pipes;
};

} // namespace

void greet(int socket) {
    Writer(Reply::hello).number(protocol_version).number(process_id()).text(executable_path()).send(socket);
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
