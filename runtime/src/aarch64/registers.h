// The registers of AArch64, which Linux and macOS hand to a signal handler in the same order.
#ifndef LIVECPP_AARCH64_REGISTERS_H
#define LIVECPP_AARCH64_REGISTERS_H

#include <cstdint>

namespace livecpp {
namespace detail {

struct State {
    /// The last two are the frame pointer and the link register.
    uintptr_t x[31];
    uintptr_t sp;
    uintptr_t pc;
    uint32_t flags;
};

const unsigned frame_register = 29;
const unsigned link_register = 30;
const uintptr_t instruction_size = 4;

State& state_in(void* signal_context);

/// That of the guarded thread, in its latest signal handler. Null before the first.
State* interrupted_state();

/// A return address, less any signature in it. The hint is XPACLRI, which older assemblers do not know.
inline uintptr_t unsigned_address(uintptr_t address) {
    __asm__("mov x30, %0\n hint 7\n mov %0, x30" : "+r"(address) : : "x30");
    return address;
}

} // namespace detail
} // namespace livecpp

#endif
