// The one diverted return of the guarded thread.
#include "diversion.h"

#include "platform.h"

namespace livecpp {
namespace detail {
namespace {

uintptr_t* diverted_slot = nullptr;
uintptr_t true_return_address = 0;
uintptr_t false_return_address = 0;

} // namespace

bool divert(uintptr_t* slot) {
    if (!slot)
        return false;
    diverted_slot = slot;
    true_return_address = *slot;
    *slot = false_return_address = diversion_for(slot);
    return true;
}

// A longjmp may have skipped the frame, and the slot may belong to another by now.
LIVECPP_ATTRIBUTE(no_sanitize_address) void cancel_diversion() {
    if (diverted_slot && *diverted_slot == false_return_address)
        *diverted_slot = true_return_address;
    forget_diversion();
}

void complete_diversion(Registers& registers) {
    if (!registers.is_at_diversion())
        return;
    registers.jump_to(true_return_address);
    forget_diversion();
}

void forget_diversion() { diverted_slot = nullptr; }

} // namespace detail
} // namespace livecpp
