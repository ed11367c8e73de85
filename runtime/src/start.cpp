// How the runtime comes to life. It starts no thread and opens nothing unless livecpp launched the host
// or the host asks to listen.
#include "dispatch.h"
#include "host_process.h"
#include "listener.h"
#include "output.h"
#include "transport.h"

#include <livecpp/livecpp.h>

#include <atomic>
#include <string>

namespace livecpp {
namespace detail {
namespace {

int launcher_socket = -1;
bool start_paused = false;
std::atomic<bool> wants_to_listen(false);
std::atomic<bool> main_reached(false);

} // namespace

// Ahead of the host's static initialisers, which may print, start children or take long.
void read_environment() {
    if (take_variable("LIVECPP_LISTEN") == "1")
        wants_to_listen = true;
    const bool paused = take_variable("LIVECPP_PAUSED") == "1";
    launcher_socket = reach_launcher(take_variable("LIVECPP_SOCKET"));
    if (launcher_socket < 0)
        return;
    start_paused = paused;
    buffer_stdout_by_line();
    greet(launcher_socket);
}

// Only now is it known whether the host polls.
void before_main() {
    if (start_paused)
        pause_host();
    if (launcher_socket >= 0)
        serve_launcher(launcher_socket);
    main_reached = true;
    if (wants_to_listen)
        serve_attachers();
    if (start_paused)
        run_jobs_while_paused();
}

} // namespace detail

LIVECPP_EXPORT void listen() {
    detail::wants_to_listen = true;
    if (detail::main_reached)
        detail::serve_attachers();
}

} // namespace livecpp
