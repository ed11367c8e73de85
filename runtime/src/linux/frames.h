// What Linux's files and those for each processor need from one another.
#ifndef LIVECPP_LINUX_FRAMES_H
#define LIVECPP_LINUX_FRAMES_H

#include <cstdint>
#include <unwind.h>

namespace livecpp {
namespace detail {

/// What is known of the frame that the walk has just left.
struct Callee {
    uintptr_t sp;
    uintptr_t frame_pointer;
    bool was_interrupted;
};

uintptr_t frame_pointer_of(_Unwind_Context* frame);

/// Where `callee` keeps `pc`, to which it will return with the stack pointer `sp`. Null if that is unknown.
uintptr_t* return_slot_of(const Callee& callee, uintptr_t pc, uintptr_t sp);

/// Whether the system call with this number waits for input or for a child.
bool waits_for_input(uintptr_t call);

} // namespace detail
} // namespace livecpp

#endif
