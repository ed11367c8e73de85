// The one diverted return of the guarded thread.
#include "diversion.h"

#include "guard.h"

namespace livecpp {
namespace detail {
namespace {

uintptr_t* diverted_slot = nullptr;
uintptr_t true_return_address = 0;

} // namespace

bool divert(uintptr_t* slot) {
    if (!slot)
        return false;
    diverted_slot = slot;
    true_return_address = *slot;
    *slot = reinterpret_cast<uintptr_t>(livecpp_diversion);
    return true;
}

// A longjmp may have skipped the frame, and the slot may belong to another by now.
__attribute__((no_sanitize_address)) void cancel_diversion() {
    if (diverted_slot && *diverted_slot == reinterpret_cast<uintptr_t>(livecpp_diversion))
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

// The function throws instead of returning. Its frames unwind as usual, and the submission stops here.
LIVECPP_PERSONALITY(livecpp_diversion_personality) {
    if ((actions & _UA_SEARCH_PHASE) != 0)
        return _URC_HANDLER_FOUND;
    forget_diversion();
    _Unwind_DeleteException(exception);
    abandon_as_interrupted();
}

} // namespace detail
} // namespace livecpp
