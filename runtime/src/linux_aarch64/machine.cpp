// System calls, return addresses and the two assembly frames, for Linux on AArch64.
#include "../machine.h"

#include "../aarch64/registers.h"
#include "../address.h"
#include "../linux/frames.h"

#include <cerrno>
#include <sys/syscall.h>
#include <ucontext.h>

// livecpp_enter leaves 4 kB unused, so that a small buffer overrun does not reach the host's frames.
// The unwinder looks just before a return address, hence the NOP before livecpp_diversion.
__asm__(R"(
    .pushsection .text
    .p2align 2
    .globl livecpp_enter, livecpp_entered, livecpp_diversion
    .hidden livecpp_enter, livecpp_entered, livecpp_diversion
    .type livecpp_enter, %function
livecpp_enter:
    .cfi_startproc
    .cfi_personality 0x1b, livecpp_enter_personality
    hint 34 // bti c
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    sub sp, sp, 4096
    .cfi_adjust_cfa_offset 4096
    mov x2, x0
    mov x0, x1
    blr x2
livecpp_entered:
    add sp, sp, 4096
    .cfi_adjust_cfa_offset -4096
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size livecpp_enter, . - livecpp_enter

    .cfi_startproc
    .cfi_personality 0x1b, livecpp_diversion_personality
    .cfi_undefined x30
    nop
livecpp_diversion:
    brk 0
    .cfi_endproc
    .popsection
)");

namespace livecpp {
namespace detail {
namespace {

const uint32_t system_call = 0xd4000001;
const unsigned call_number_register = 8;

/// The outermost return address in the latest walk that was signed, and the stack pointer that salts it.
struct SignedReturn {
    const uintptr_t* slot;
    uintptr_t salt;
} signed_return;

bool is_syscall(uintptr_t address) {
    return is_mapped(address) && *pointer_to<uint32_t>(address) == system_call;
}

/// As a function's entry does under -mbranch-protection. A processor that cannot sign changes nothing.
uintptr_t sign(uintptr_t address, uintptr_t salt) {
    __asm__("mov x17, %0\n mov x16, %1\n hint 8 // pacia1716\n mov %0, x17"
            : "+r"(address)
            : "r"(salt)
            : "x16", "x17");
    return address;
}

} // namespace

State& state_in(void* signal_context) {
    return *reinterpret_cast<State*>(static_cast<ucontext_t*>(signal_context)->uc_mcontext.regs);
}

bool Registers::was_woken() const {
    const State& state = state_in(context);
    // A timed wait on a condition variable ends the same way, but abandoning it would corrupt the variable.
    return state.x[0] == static_cast<uintptr_t>(-EINTR) && is_syscall(pc() - instruction_size) &&
           state.x[call_number_register] != SYS_futex;
}

bool Registers::is_waiting_for_input() const {
    // The kernel has wound a restartable call back to its instruction.
    return waits_for_input(state_in(context).x[call_number_register]) && is_syscall(pc());
}

int* Registers::awaited_lock() const {
    const State& state = state_in(context);
    return state.x[call_number_register] == SYS_futex && is_syscall(pc()) ? pointer_to<int>(state.x[0])
                                                                          : nullptr;
}

uintptr_t frame_pointer_of(_Unwind_Context* frame) { return _Unwind_GetGR(frame, frame_register); }

uintptr_t* return_slot_of(const Callee& callee, uintptr_t pc, uintptr_t sp) {
    uintptr_t* slot = nullptr;
    // Until a function has stored the link register, and after it has loaded it, its caller's record is
    // current.
    if (callee.sp != 0 && Range{callee.sp, sp - sizeof(uintptr_t)}.contains(callee.frame_pointer))
        slot = pointer_to<uintptr_t>(callee.frame_pointer) + 1;
    else if (callee.was_interrupted && interrupted_state())
        slot = &interrupted_state()->x[link_register];
    if (!slot)
        return nullptr;
    if (*slot != sign(pc, sp))
        return *slot == pc ? slot : nullptr;
    // A signature may happen to be all zeros, and nothing then tells whether the function will check it.
    if (*slot == pc && sign(diversion_address(), sp) != diversion_address())
        return nullptr;
    signed_return = {slot, sp};
    return slot;
}

uintptr_t diversion_for(const uintptr_t* slot) {
    const bool is_signed = slot == signed_return.slot && *slot != unsigned_address(*slot);
    return is_signed ? sign(diversion_address(), signed_return.salt) : diversion_address();
}

} // namespace detail
} // namespace livecpp
