// What the guard needs from the processor.
#ifndef LIVECPP_MACHINE_H
#define LIVECPP_MACHINE_H

#include <cstdint>
#include <ucontext.h>
#include <unwind.h>

namespace livecpp {
namespace detail {

extern "C" {
/// Calls function(argument). Its frame is the floor of every backtrace.
void livecpp_enter(void (*function)(void*), void* argument);
/// Where the function returns to in livecpp_enter.
void livecpp_entered();
/// Raises SIGTRAP when it is returned to.
void livecpp_diversion();

// The unwinder calls these personality routines when an exception reaches either of the frames above.
#define LIVECPP_PERSONALITY(name)                                                                            \
    __attribute__((visibility("hidden"), used)) _Unwind_Reason_Code name(                                    \
        int, _Unwind_Action actions, uint64_t, _Unwind_Exception* exception, _Unwind_Context*)
LIVECPP_PERSONALITY(livecpp_enter_personality);
LIVECPP_PERSONALITY(livecpp_diversion_personality);
}

/// The registers of a thread that a signal has stopped. Changes take effect when the handler returns.
class Registers {
public:
    explicit Registers(void* signal_context) : context(static_cast<ucontext_t*>(signal_context)) {}

    uintptr_t pc() const;
    uintptr_t sp() const;
    void jump_to(uintptr_t address);
    /// After a call through a bad pointer, goes back into the call instruction.
    void undo_call();
    /// Whether SIGTRAP follows every instruction.
    void set_stepping(bool stepping);

    bool is_at_diversion() const;
    /// Whether the thread merely went on to the next instruction since it was at `earlier_pc`.
    bool follows(uintptr_t earlier_pc) const;
    /// Whether the signal ended a sleep, a poll or the like.
    bool was_woken() const;
    /// Whether the thread is waiting for input or for a child, and will go back to it.
    bool is_waiting_for_input() const;
    /// The futex that the thread is waiting for and will go back to, or null.
    int* awaited_lock() const;

private:
    ucontext_t* context;
};

/// Where a frame with this stack pointer keeps the address that its callee will return to.
uintptr_t* return_address_slot(uintptr_t sp);

} // namespace detail
} // namespace livecpp

#endif
