// The two frames that are written in machine code, and walks that start from a given thread state.
#ifndef LIVECPP_WINDOWS_FRAMES_H
#define LIVECPP_WINDOWS_FRAMES_H

#include "system.h"

namespace livecpp {
namespace detail {

/// Calls function(argument). Its frame is the floor of every backtrace.
void enter(void (*function)(void*), void* argument);
/// Where the function returns to in that frame.
uintptr_t entered_address();

// Windows calls these when an exception reaches the frame of enter(), or a diverted return.
EXCEPTION_DISPOSITION on_exception_at_entry(EXCEPTION_RECORD* exception, void*, CONTEXT* context, void*);
EXCEPTION_DISPOSITION on_exception_at_diversion(EXCEPTION_RECORD*, void*, CONTEXT*, void*);

/// Whether the guarded thread is to trap after its next instruction.
bool is_stepping();

/// Makes this the thread whose stack is walked.
void prepare_walks();

/// Has an overflow of that stack reported while there is room for the handlers, and for malloc to finish.
void keep_stack_in_reserve();

/// While one exists, walks start from that state of the guarded thread, and may be made by another thread.
class WalkOrigin {
public:
    explicit WalkOrigin(const CONTEXT& context);
    WalkOrigin(const WalkOrigin&) = delete;
    WalkOrigin& operator=(const WalkOrigin&) = delete;
    ~WalkOrigin() { forget(); }
    static void forget();
};

} // namespace detail
} // namespace livecpp

#endif
