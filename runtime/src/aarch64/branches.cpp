// The encodings are those of the Arm Architecture Reference Manual, section C4.1.
#include "branches.h"

#include "../address.h"

#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const unsigned zero_register = 31;

struct Instruction {
    uint32_t word;

    bool is(uint32_t mask, uint32_t pattern) const { return (word & mask) == pattern; }
    uint32_t bits(unsigned lowest, unsigned count) const { return word >> lowest & ((1U << count) - 1); }
    /// Sign-extended, and scaled from instructions to bytes.
    uintptr_t distance(unsigned lowest, unsigned count) const {
        const uintptr_t sign = uintptr_t(1) << (count - 1);
        return ((bits(lowest, count) ^ sign) - sign) * instruction_size;
    }

    bool is_jump_or_call() const { return is(0x7c000000, 0x14000000); }
    bool is_branch_on_flags() const { return is(0xff000000, 0x54000000); }
    bool is_branch_on_zero() const { return is(0x7e000000, 0x34000000); }
    bool is_branch_on_bit() const { return is(0x7e000000, 0x36000000); }
    bool is_branch_to_register() const { return is(0xfe000000, 0xd6000000); }
    bool is_address() const { return is(0x1f000000, 0x10000000); }
    bool is_literal_load() const { return is(0x3b000000, 0x18000000); }
};

uintptr_t read_register(const State& state, unsigned number) {
    return number == zero_register ? 0 : state.x[number];
}

void write_register(State& state, unsigned number, uintptr_t value) {
    if (number != zero_register)
        state.x[number] = value;
}

bool condition_holds(unsigned condition, uint32_t flags) {
    const Instruction status = {flags};
    const bool negative = status.bits(31, 1) != 0;
    const bool zero = status.bits(30, 1) != 0;
    const bool carry = status.bits(29, 1) != 0;
    const bool overflow = status.bits(28, 1) != 0;
    const bool at_least = negative == overflow;
    const bool tests[] = {zero, carry, negative, overflow, carry && !zero, at_least, at_least && !zero};
    // An odd number is the opposite of the one below it, but the last two both mean always.
    return condition >= 14 || tests[condition / 2] != (condition % 2 != 0);
}

/// How far a conditional branch moves the program counter.
uintptr_t distance_of_branch(Instruction branch, const State& state) {
    const uintptr_t tested = read_register(state, branch.bits(0, 5));
    const bool wants_nonzero = branch.bits(24, 1) != 0;
    if (branch.is_branch_on_bit()) {
        const bool is_set = (tested >> (branch.bits(31, 1) * 32 + branch.bits(19, 5)) & 1U) != 0;
        return is_set == wants_nonzero ? branch.distance(5, 14) : instruction_size;
    }
    const bool is_nonzero = (branch.bits(31, 1) != 0 ? tested : static_cast<uint32_t>(tested)) != 0;
    const bool is_taken = branch.is_branch_on_zero() ? is_nonzero == wants_nonzero
                                                     : condition_holds(branch.bits(0, 4), state.flags);
    return is_taken ? branch.distance(5, 19) : instruction_size;
}

} // namespace

bool depends_on_place(uint32_t instruction) {
    const Instruction it = {instruction};
    return it.is_jump_or_call() || it.is_branch_on_flags() || it.is_branch_on_zero() ||
           it.is_branch_on_bit() || it.is_branch_to_register() || it.is_address() || it.is_literal_load();
}

bool simulate(uint32_t instruction, State& state) {
    const Instruction it = {instruction};
    const uintptr_t next = state.pc + instruction_size;
    uintptr_t target = next;
    if (it.is_jump_or_call()) {
        target = state.pc + it.distance(0, 26);
        if (it.bits(31, 1) != 0)
            state.x[link_register] = next;
    } else if (it.is_branch_to_register()) {
        // Only BR, BLR and RET: the others check a signature.
        if (!it.is(0xff9ffc1f, 0xd61f0000))
            return false;
        target = read_register(state, it.bits(5, 5));
        if (it.bits(21, 2) == 1)
            state.x[link_register] = next;
    } else if (it.is_address()) {
        const uintptr_t offset = it.distance(5, 19) + it.bits(29, 2);
        const bool counts_pages = it.bits(31, 1) != 0;
        write_register(state, it.bits(0, 5),
                       counts_pages ? ((state.pc >> 12U) + offset) << 12U : state.pc + offset);
    } else if (it.is_literal_load()) {
        // Only that of a whole general register, as in a redirect.
        if (!it.is(0xff000000, 0x58000000))
            return false;
        uintptr_t value = 0;
        std::memcpy(&value, pointer_to<void>(state.pc + it.distance(5, 19)), sizeof value);
        write_register(state, it.bits(0, 5), value);
    } else {
        target = state.pc + distance_of_branch(it, state);
    }
    state.pc = target;
    return true;
}

} // namespace detail
} // namespace livecpp
