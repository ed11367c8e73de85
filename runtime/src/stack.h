// Reads the guarded thread's stack. All of it may be used in a signal handler.
#ifndef LIVECPP_STACK_H
#define LIVECPP_STACK_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace livecpp {
namespace detail {

/// The innermost frames and, of a very deep stack, the outermost too: they lead to the typed line.
class Backtrace {
public:
    /// Starts at the frame that is executing `start`, or will return to it.
    void record(uintptr_t start);
    /// Whether the innermost frames are in glibc's malloc or one of its kin.
    bool is_in_allocator() const;
    std::vector<uintptr_t> frames() const;

private:
    static const size_t innermost = 48;
    static const size_t outermost = 16;
    uintptr_t addresses[innermost + outermost];
    size_t count;
};

/// Whose frames are under way between a signal and the guard.
struct Survey {
    /// False when the walk did not reach the guard, so that the rest means nothing.
    bool complete;
    bool has_typed_frames;
    /// Frames of the C or C++ standard library, templates included.
    bool has_standard_frames;
    /// Frames of the host or of any other library.
    bool has_host_frames;
    /// The start of the innermost function.
    uintptr_t function;
    /// The return address after which only typed code is under way, if there is one.
    uintptr_t* return_to_typed_code;
};

Survey survey_stack(uintptr_t start);

/// The return address by which the innermost frames leave the standard library's shared objects, if
/// they are in them.
uintptr_t* return_from_system_library(uintptr_t start);

/// Whether a signal has interrupted a walk, and so must not start another.
bool is_walking();

/// For the fault handler: ends a walk that a corrupt stack has made fault. Returns if there is none.
void abandon_walk();

} // namespace detail
} // namespace livecpp

#endif
