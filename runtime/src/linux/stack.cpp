// Walks the stack with the unwinder that exceptions use.
#include "../stack.h"

#include "../posix/system.h"
#include "../posix/unwinding.h"
#include "frames.h"

#include <cstring>

namespace livecpp {
namespace detail {

bool walk_frames(uintptr_t start, FrameVisitor visit, void* visit_state) {
    struct State {
        uintptr_t start;
        FrameVisitor visit;
        void* visit_state;
        bool complete;
        Callee callee;
    } state = {start, visit, visit_state, false, {0, 0, false}};
    const _Unwind_Trace_Fn step = [](_Unwind_Context* context, void* argument) -> _Unwind_Reason_Code {
        State& walked = *static_cast<State*>(argument);
        int interrupted = 0;
        const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
        if (walked.start != 0 && pc != walked.start)
            return _URC_NO_REASON;
        walked.start = 0;
        walked.complete = pc == reinterpret_cast<uintptr_t>(livecpp_entered);
        if (walked.complete || pc == 0)
            return _URC_END_OF_STACK;
        const uintptr_t sp = _Unwind_GetCFA(context);
        const StackFrame frame = {interrupted != 0 ? pc : pc - 1, _Unwind_GetRegionStart(context),
                                  interrupted != 0 ? nullptr : return_slot_of(walked.callee, pc, sp)};
        walked.callee = {sp, frame_pointer_of(context), interrupted != 0};
        return walked.visit(frame, walked.visit_state) ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(step, &state);
    return state.complete;
}

bool is_system_library(const char* path) {
    return starts_with_any(std::strrchr(path, '/'),
                           {"/libc.so", "/libpthread.so", "/libstdc++.so", "/libc++.so", "/libasan.so"});
}

} // namespace detail
} // namespace livecpp
