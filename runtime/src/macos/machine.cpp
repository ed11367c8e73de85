// System calls and the two assembly frames, for macOS on Apple silicon.
#include "../machine.h"

#include "../aarch64/registers.h"
#include "../address.h"

#include <algorithm>
#include <cerrno>
#include <initializer_list>
#include <sys/ucontext.h>

// livecpp_enter leaves 4 kB unused, so that a small buffer overrun does not reach the host's frames.
// The unwinder looks just before a return address, hence the NOP before livecpp_diversion.
// The linker may move the code at each symbol apart, unless that is marked as an alternative entry.
__asm__(R"(
    .text
    .p2align 2
    .private_extern _livecpp_enter
    .private_extern _livecpp_entered
    .private_extern _livecpp_diversion
_livecpp_enter:
    .cfi_startproc
    .cfi_personality 0x9b, _livecpp_enter_personality
    stp x29, x30, [sp, -16]!
    mov x29, sp
    .cfi_def_cfa x29, 16
    .cfi_offset x30, -8
    .cfi_offset x29, -16
    sub sp, sp, 4096
    mov x2, x0
    mov x0, x1
    blr x2
    .alt_entry _livecpp_entered
_livecpp_entered:
    mov sp, x29
    ldp x29, x30, [sp], 16
    ret
    .cfi_endproc

_livecpp_diverted_call:
    .cfi_startproc
    .cfi_personality 0x9b, _livecpp_diversion_personality
    nop
    .alt_entry _livecpp_diversion
_livecpp_diversion:
    brk 0
    .cfi_endproc
)");

namespace livecpp {
namespace detail {
namespace {

const uint32_t supervisor_call = 0xd4001001;
const unsigned call_number_register = 16;
/// Set when a system call has failed.
const uint32_t carry_flag = 1U << 29U;

// Numbered as in the kernel's syscalls.master, which the headers of an SDK need not repeat.
enum SystemCall : uint16_t {
    call_read = 3,
    call_wait4 = 7,
    call_recvmsg = 27,
    call_recvfrom = 29,
    call_accept = 30,
    call_select = 93,
    call_sigsuspend = 111,
    call_readv = 120,
    call_waitid = 173,
    call_poll = 230,
    call_sleep = 334,
    call_read_for_streams = 396,
};

bool is_in_call(const State& state, uintptr_t address, std::initializer_list<uintptr_t> calls) {
    return std::find(calls.begin(), calls.end(), state.x[call_number_register]) != calls.end() &&
           is_mapped(address) && *pointer_to<uint32_t>(address) == supervisor_call;
}

} // namespace

State& state_in(void* signal_context) {
    return *reinterpret_cast<State*>(&static_cast<ucontext_t*>(signal_context)->uc_mcontext->__ss);
}

bool Registers::was_woken() const {
    const State& state = state_in(context);
    return (state.flags & carry_flag) != 0 && state.x[0] == EINTR &&
           is_in_call(state, pc() - instruction_size, {call_select, call_sigsuspend, call_poll, call_sleep});
}

bool Registers::is_waiting_for_input() const {
    // The kernel has wound a restartable call back to its instruction.
    return is_in_call(state_in(context), pc(),
                      {call_read, call_read_for_streams, call_readv, call_recvfrom, call_recvmsg, call_accept,
                       call_wait4, call_waitid});
}

// A walk offers no slot whose address is signed.
uintptr_t diversion_for(const uintptr_t*) { return diversion_address(); }

} // namespace detail
} // namespace livecpp
