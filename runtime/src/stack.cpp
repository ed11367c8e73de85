// Walks the stack with the unwinder that exceptions use, and tells whose code each frame is.
#include "stack.h"

#include "machine.h"
#include "plugins.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>

namespace livecpp {
namespace detail {
namespace {

struct StackFrame {
    /// Inside the call or the interrupted instruction.
    uintptr_t address;
    uintptr_t function;
    /// Where the callee's return address is, or null for an interrupted frame.
    uintptr_t* return_slot;
};

enum class Owner : uint8_t { typed, system_library, standard_template, host };

sigjmp_buf walk_exit;
volatile bool walking = false;

/// Visits frames from `start` outwards until `visit` returns false. True if it reached the guard.
template <typename Visit> bool walk(uintptr_t start, Visit visit) {
    struct State {
        uintptr_t start;
        Visit& visit;
        bool complete;
    } state = {start, visit, false};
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
        uintptr_t* slot = interrupted != 0 ? nullptr : return_address_slot(_Unwind_GetCFA(context));
        const StackFrame frame = {slot ? pc - 1 : pc, _Unwind_GetRegionStart(context),
                                  slot && *slot == pc ? slot : nullptr};
        return walked.visit(frame) ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    if (sigsetjmp(walk_exit, 0) != 0)
        return false;
    walking = true;
    _Unwind_Backtrace(step, &state);
    walking = false;
    return state.complete;
}

bool starts_with_any(const char* text, std::initializer_list<const char*> prefixes) {
    return text && std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) {
               return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
           });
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

} // namespace

void Backtrace::record(uintptr_t start) {
    count = 0;
    walk(start, [this](const StackFrame& frame) {
        addresses[count < innermost ? count : innermost + (count - innermost) % outermost] = frame.address;
        ++count;
        return true;
    });
}

bool Backtrace::is_in_allocator() const {
    for (size_t index = 0; index < count && index < innermost; ++index) {
        Dl_info found = {};
        if (dladdr(pointer_to<void>(addresses[index]), &found) == 0 ||
            !std::strstr(found.dli_fname, "/libc.so"))
            return false;
        if (found.dli_sname &&
            (std::strstr(found.dli_sname, "alloc") || std::strstr(found.dli_sname, "free")))
            return true;
    }
    return false;
}

std::vector<uintptr_t> Backtrace::frames() const {
    std::vector<uintptr_t> ordered(addresses, addresses + std::min(count, innermost + outermost));
    if (count > ordered.size())
        std::rotate(&ordered[innermost], &ordered[innermost + (count - innermost) % outermost],
                    ordered.data() + ordered.size());
    return ordered;
}

Survey survey_stack(uintptr_t start) {
    Survey survey = {};
    uintptr_t last_function = 0;
    Owner last_owner = Owner::typed;
    survey.complete = walk(start, [&](const StackFrame& frame) {
        const Owner owner = frame.function == last_function ? last_owner : owner_of(frame.address);
        if (last_function == 0)
            survey.function = frame.function;
        if (owner != Owner::typed)
            survey.return_to_typed_code = nullptr;
        else if (last_owner != Owner::typed)
            survey.return_to_typed_code = frame.return_slot;
        survey.has_typed_frames |= owner == Owner::typed;
        survey.has_host_frames |= owner == Owner::host;
        survey.has_standard_frames |= owner == Owner::system_library || owner == Owner::standard_template;
        last_function = frame.function;
        last_owner = owner;
        return true;
    });
    return survey;
}

uintptr_t* return_from_system_library(uintptr_t start) {
    uintptr_t* slot = nullptr;
    walk(start, [&](const StackFrame& frame) {
        if (owner_of(frame.address) == Owner::system_library)
            return true;
        slot = frame.return_slot;
        return false;
    });
    return slot;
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
