// Registers and the two assembly frames, for Linux on x86-64.
#include "../machine.h"

#include "../address.h"
#include "../linux/frames.h"
#include "../posix/system.h"
#include "../posix/unwinding.h"

#include <cerrno>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <ucontext.h>

// livecpp_enter leaves 4 kB unused, so that a small buffer overrun does not reach the host's frames.
// The unwinder looks one byte before a return address, hence the NOP before livecpp_diversion.
__asm__(R"(
    .pushsection .text
    .globl livecpp_enter, livecpp_entered, livecpp_diversion
    .hidden livecpp_enter, livecpp_entered, livecpp_diversion
    .type livecpp_enter, @function
livecpp_enter:
    .cfi_startproc
    .cfi_personality 0x1b, livecpp_enter_personality
    sub $4088, %rsp
    .cfi_adjust_cfa_offset 4088
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
livecpp_entered:
    add $4088, %rsp
    .cfi_adjust_cfa_offset -4088
    ret
    .cfi_endproc
    .size livecpp_enter, . - livecpp_enter

    .cfi_startproc
    .cfi_personality 0x1b, livecpp_diversion_personality
    .cfi_undefined rip
    nop
livecpp_diversion:
    int3
    ud2
    .cfi_endproc
    .popsection
)");

namespace livecpp {
namespace detail {
namespace {

const greg_t trap_flag = 0x100;
const uintptr_t longest_instruction = 15;
const uintptr_t syscall_size = 2;

greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

bool is_syscall(uintptr_t address) {
    const uint8_t* code = pointer_to<uint8_t>(address);
    return is_mapped(address) && code[0] == 0x0f && code[1] == 0x05;
}

} // namespace

uintptr_t Registers::pc() const { return static_cast<uintptr_t>(registers_in(context)[REG_RIP]); }

uintptr_t Registers::sp() const { return static_cast<uintptr_t>(registers_in(context)[REG_RSP]); }

void Registers::jump_to(uintptr_t address) { registers_in(context)[REG_RIP] = static_cast<greg_t>(address); }

void Registers::undo_call() {
    if (!is_mapped(sp()))
        return;
    jump_to(*pointer_to<uintptr_t>(sp()) - 1);
    registers_in(context)[REG_RSP] += static_cast<greg_t>(sizeof(uintptr_t));
}

void Registers::set_stepping(bool stepping) {
    greg_t& flags = registers_in(context)[REG_EFL];
    flags = stepping ? flags | trap_flag : flags & ~trap_flag;
}

bool Registers::is_at_diversion() const { return pc() - diversion_address() <= 1; }

bool Registers::follows(uintptr_t earlier_pc) const {
    return pc() > earlier_pc && pc() - earlier_pc <= longest_instruction;
}

bool Registers::was_woken() const {
    const greg_t* registers = registers_in(context);
    // A timed wait on a condition variable ends the same way, but abandoning it would corrupt the variable.
    const bool is_futex = (registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
                          static_cast<uint32_t>(registers[REG_R9]) == FUTEX_BITSET_MATCH_ANY;
    return registers[REG_RAX] == -EINTR && is_syscall(pc() - syscall_size) && !is_futex;
}

bool Registers::is_waiting_for_input() const {
    // The kernel has wound a restartable call back to its instruction, with its number in place.
    return waits_for_input(static_cast<uintptr_t>(registers_in(context)[REG_RAX])) && is_syscall(pc());
}

int* Registers::awaited_lock() const {
    const greg_t* registers = registers_in(context);
    const bool waits = registers[REG_RAX] == SYS_futex && is_syscall(pc());
    return waits ? pointer_to<int>(static_cast<uintptr_t>(registers[REG_RDI])) : nullptr;
}

uintptr_t diversion_address() { return reinterpret_cast<uintptr_t>(livecpp_diversion); }

bool finish_step(const siginfo_t& info, void*) {
    return info.si_signo == SIGTRAP && info.si_code == TRAP_TRACE;
}

uintptr_t frame_pointer_of(_Unwind_Context*) { return 0; }

uintptr_t* return_slot_of(const Callee&, uintptr_t pc, uintptr_t sp) {
    uintptr_t* slot = pointer_to<uintptr_t>(sp) - 1;
    return *slot == pc ? slot : nullptr;
}

} // namespace detail
} // namespace livecpp
