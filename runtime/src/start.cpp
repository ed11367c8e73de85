// How the runtime comes to life. It starts no thread and opens nothing unless livecpp launched the host
// or the host asks to listen.
#include "dispatch.h"
#include "listener.h"
#include "output.h"
#include "transport.h"

#include <livecpp/livecpp.h>

#include <atomic>
#include <cstdlib>
#include <fcntl.h>
#include <string>

namespace livecpp {
namespace detail {
namespace {

int launcher_socket = -1;
bool start_paused = false;
std::atomic<bool> wants_to_listen(false);
std::atomic<bool> main_reached(false);

/// Empty in a setuid program. Removed, so that the host's children do not inherit it.
std::string take_variable(const char* name) {
    const char* found = secure_getenv(name);
    std::string value = found ? found : "";
    unsetenv(name);
    return value;
}

// Ahead of the host's static initialisers, which may print, start children or take long.
__attribute__((constructor(101))) void read_environment() {
    if (take_variable("LIVECPP_LISTEN") == "1")
        wants_to_listen = true;
    const bool paused = take_variable("LIVECPP_PAUSED") == "1";
    const auto socket = static_cast<int>(std::strtol(take_variable("LIVECPP_SOCKET").c_str(), nullptr, 10));
    if (socket <= 0 || !peer_is_this_user(socket))
        return;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    launcher_socket = socket;
    start_paused = paused;
    buffer_stdout_by_line();
    greet(socket);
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

} // namespace
} // namespace detail

LIVECPP_EXPORT void listen() {
    detail::wants_to_listen = true;
    if (detail::main_reached)
        detail::serve_attachers();
}

} // namespace livecpp

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap=main chooses these names.
extern "C" int __real_main(int argc, char** argv, char** environment);
extern "C" LIVECPP_EXPORT int __wrap_main(int argc, char** argv, char** environment);

int __wrap_main(int argc, char** argv, char** environment) {
    livecpp::detail::before_main();
    return __real_main(argc, argv, environment);
}
// NOLINTEND(bugprone-reserved-identifier)
