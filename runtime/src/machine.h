// What the guard needs from the processor.
#ifndef LIVECPP_MACHINE_H
#define LIVECPP_MACHINE_H

#include <cstdint>

namespace livecpp {
namespace detail {

/// The registers of a thread that a signal has stopped. Changes take effect when the handler returns.
class Registers {
public:
    explicit Registers(void* signal_context) : context(signal_context) {}

    uintptr_t pc() const;
    uintptr_t sp() const;
    void jump_to(uintptr_t address);
    /// After a call through a bad pointer, goes back into the call instruction.
    void undo_call();
    /// Whether SIGTRAP follows the next instruction, or at most the next run of them with no branch.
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
    void* context;
};

/// Code that traps when it is returned to.
uintptr_t diversion_address();
/// The same, as a return address from the latest walk of the stack must hold it.
uintptr_t diversion_for(const uintptr_t* slot);

} // namespace detail
} // namespace livecpp

#endif
