// Starts the runtime around the static initialisers, and ends the host with a signal.
#include "../host_process.h"

#include "../destructors.h"
#include "system.h"

#include <livecpp/livecpp.h>

#include <csignal>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

// Under a name of ours, because the C++ libraries' headers disagree on its declaration.
int cxa_atexit(void (*function)(void*), void* object, void* module) LIVECPP_NAMED("__cxa_atexit");

__attribute__((constructor(101))) static void before_initialisers() { read_environment(); }

std::string take_variable(const char* name) {
    const char* found = is_privileged() ? nullptr : std::getenv(name);
    std::string value = found ? found : "";
    unsetenv(name);
    return value;
}

// They came with the request.
bool receive_pipes(Connection&, Reader& reader) { return reader.well_formed(); }

uint64_t process_id() { return static_cast<uint64_t>(getpid()); }

void call_after_fork(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

int register_at_exit(void (*function)(void*), void* object, void* module) {
    return cxa_atexit(function, object, module);
}

void ask_host_to_end() { kill(getpid(), SIGTERM); }

void end_host_at_once() { _exit(0); }

} // namespace detail
} // namespace livecpp
