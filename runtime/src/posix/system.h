// The little in which Linux and macOS differ, for the files in this folder.
#ifndef LIVECPP_POSIX_SYSTEM_H
#define LIVECPP_POSIX_SYSTEM_H

#include "../address.h"
#include "../platform.h"
#include "../stack.h"

#include <csignal>
#include <initializer_list>
#include <pthread.h>
#include <string>
#include <sys/socket.h>

namespace livecpp {
namespace detail {

/// Whether the program is setuid or the like, and so must not trust its environment.
bool is_privileged();
char** environment();

// No program that the host starts inherits a descriptor from the next four.

/// For listening. Accepting from it does not wait.
int open_socket();
void open_socket_pair(int (&ends)[2]);
int accept_socket(int listener);
/// Does not wait.
ssize_t receive_message(int socket, msghdr& message);

bool peer_is_this_user(int socket);

/// Detached.
void start_named_thread(const char* name, void* (*body)(void*), void* argument);
Range stack_of_this_thread();

/// Whether a process sent the signal, where otherwise an instruction raised it.
bool was_sent(const siginfo_t& info);
/// Whether an instruction touched memory that it must not.
bool is_bad_access(const siginfo_t& info);
/// Whether `si_addr` is the address that was touched.
bool names_address(const siginfo_t& info);
void send_nudge(pthread_t thread);
/// For a stop signal from this process: whether send_nudge() sent it.
bool is_nudge(const siginfo_t& info);

/// As walk_stack(), which catches its faults.
bool walk_frames(uintptr_t start, FrameVisitor visit, void* state);
/// Whether the file is the C or C++ library, or a part of one.
bool is_system_library(const char* path);

/// One of the modes of setvbuf.
int stdout_buffering();

/// For the guarded thread's handler, before it reads the registers. Whether the signal ends a step.
bool finish_step(const siginfo_t& info, void* context);

// Defined in this folder, for the systems' own files.

bool starts_with_any(const char* text, std::initializer_list<const char*> prefixes);
/// Null, with a reason, if it cannot be loaded with all its imports bound.
void* open_globally(const std::string& path, std::string& error);

} // namespace detail
} // namespace livecpp

#endif
