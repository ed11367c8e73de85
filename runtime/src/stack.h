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
    /// Counted from the innermost. Zero past the last of those that are kept together.
    uintptr_t inner_frame(size_t index) const {
        return index < count && index < innermost ? addresses[index] : 0;
    }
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

struct StackFrame {
    /// Inside the call or the interrupted instruction.
    uintptr_t address;
    uintptr_t function;
    /// Where the callee's return address is, or null for an interrupted frame.
    uintptr_t* return_slot;
};

enum class Owner : uint8_t { typed, system_library, standard_template, host };

using FrameVisitor = bool (*)(const StackFrame& frame, void* state);

/// Visits frames from `start` outwards until `visit` returns false. True if it reached the guard.
bool walk_stack(uintptr_t start, FrameVisitor visit, void* state);
Owner owner_of(uintptr_t address);

/// Whether a signal has interrupted a walk, and so must not start another.
bool is_walking();

} // namespace detail
} // namespace livecpp

#endif
