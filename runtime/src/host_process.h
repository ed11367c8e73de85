// The host as a process: how it starts, is joined and ends.
#ifndef LIVECPP_HOST_PROCESS_H
#define LIVECPP_HOST_PROCESS_H

#include "output.h"
#include "wire.h"

namespace livecpp {
namespace detail {

// The platform calls these two: one ahead of the host's static initialisers, and one after them.
void read_environment();
void before_main();

/// Empty in a setuid program. Removed, so that the host's children do not inherit it.
std::string take_variable(const char* name);
/// Completes `connection.descriptors`, if the rest of a request to join names them.
bool receive_pipes(Connection& connection, Reader& reader);

uint64_t process_id();
std::string executable_path();
/// Runs in each child that the host forks.
void call_after_fork(void (*function)());

/// As the system would ask it to. The host may clean up, or refuse.
void ask_host_to_end();
/// Runs no destructors.
[[noreturn]] void end_host_at_once();

} // namespace detail
} // namespace livecpp

#endif
