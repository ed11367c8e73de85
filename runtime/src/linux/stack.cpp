// Walks the stack with the unwinder that exceptions use, and tells whose code each frame is.
#include "../stack.h"

#include "../machine.h"
#include "../plugins.h"
#include "../posix/unwinding.h"
#include "frames.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>

namespace livecpp {
namespace detail {
namespace {

sigjmp_buf walk_exit;
volatile bool walking = false;

bool starts_with_any(const char* text, std::initializer_list<const char*> prefixes) {
    return text && std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) {
               return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
           });
}

} // namespace

bool walk_stack(uintptr_t start, FrameVisitor visit, void* visit_state) {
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
    if (sigsetjmp(walk_exit, 0) != 0)
        return false;
    walking = true;
    _Unwind_Backtrace(step, &state);
    walking = false;
    return state.complete;
}

// dladdr takes only the loader's lock, which is recursive, and does not allocate.
Owner owner_of(uintptr_t address) {
    Dl_info found = {};
    dladdr(pointer_to<void>(address), &found);
    const char* file = found.dli_fname ? std::strrchr(found.dli_fname, '/') : nullptr;
    if (starts_with_any(file, {"/libc.so", "/libpthread.so", "/libstdc++.so", "/libc++.so", "/libasan.so"}))
        return Owner::system_library;
    if (starts_with_any(found.dli_sname, {"_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx"}))
        return Owner::standard_template;
    return plugin_at(address) ? Owner::typed : Owner::host;
}

bool is_walking() { return walking; }

void abandon_walk() {
    if (!walking)
        return;
    walking = false;
    siglongjmp(walk_exit, 1);
}

} // namespace detail
} // namespace livecpp
