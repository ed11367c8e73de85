// Makes backtraces and surveys out of a walk over the stack.
#include "stack.h"

#include <algorithm>

namespace livecpp {
namespace detail {
namespace {

template <typename Visit> bool walk(uintptr_t start, Visit visit) {
    return walk_stack(
        start, [](const StackFrame& frame, void* state) { return (*static_cast<Visit*>(state))(frame); },
        &visit);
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

} // namespace detail
} // namespace livecpp
