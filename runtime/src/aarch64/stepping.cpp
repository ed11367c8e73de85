// Single steps on AArch64, which lets no process step itself. A breakpoint in the code would stop other
// threads too. So a branch is simulated, and a run of other instructions is copied, with a trap after it.
#include "../address.h"
#include "../machine.h"
#include "../posix/system.h"
#include "branches.h"

#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const uint32_t trap_instruction = 0xd4200000;
const size_t copy_length = 32;
// Many, so that a loop's second turn finds them ready.
const size_t copy_count = 512;

using Copy = uint32_t[copy_length];

/// Touched only by the job's thread.
struct Stepper {
    /// Executable.
    Copy* copies;
    /// What each was copied from, and where it has its trap.
    uintptr_t origins[copy_count];
    size_t lengths[copy_count];
    bool branched;
    State* interrupted;
} stepper;

/// Runs the first `length` instructions at the program counter. False if the system refuses the memory.
bool run_copy(State& state, size_t length) {
    if (!stepper.copies)
        stepper.copies = pointer_to<Copy>(allocate_pages(copy_count * sizeof(Copy)));
    if (!stepper.copies)
        return false;
    // With no instructions, one copy serves every address.
    const size_t index = length == 0 ? 0 : 1 + state.pc / instruction_size % (copy_count - 1);
    Copy wanted = {};
    if (length != 0)
        std::memcpy(wanted, pointer_to<void>(state.pc), length * instruction_size);
    wanted[length] = trap_instruction;
    const auto copy = reinterpret_cast<uintptr_t>(stepper.copies[index]);
    if (std::memcmp(stepper.copies[index], wanted, sizeof wanted) != 0) {
        if (!protect_pages(page_of(copy), page_size(), Access::write))
            return false;
        std::memcpy(stepper.copies[index], wanted, sizeof wanted);
        if (!protect_pages(page_of(copy), page_size(), Access::execute))
            return false;
    }
    stepper.origins[index] = state.pc;
    stepper.lengths[index] = length;
    state.pc = copy;
    return true;
}

} // namespace

// A thread that cannot be stepped runs on, until the next signal finds it.
void Registers::set_stepping(bool stepping) {
    if (!stepping)
        return;
    State& state = state_in(context);
    const uint32_t* code = pointer_to<uint32_t>(state.pc);
    // The next page may not be there.
    const size_t in_page = (page_of(state.pc) + page_size() - state.pc) / instruction_size;
    size_t length = 0;
    while (length < copy_length - 1 && length < in_page && !depends_on_place(code[length]))
        ++length;
    const uintptr_t next = state.pc + instruction_size;
    if (length == 0 && !simulate(code[0], state))
        return;
    stepper.branched = length == 0 && state.pc != next;
    run_copy(state, length);
}

bool Registers::follows(uintptr_t earlier_pc) const { return pc() > earlier_pc && !stepper.branched; }

// Whatever the signal, the handler sees the thread at the instruction that was copied.
bool finish_step(const siginfo_t& info, void* context) {
    State& state = state_in(context);
    stepper.interrupted = &state;
    const uintptr_t offset = state.pc - reinterpret_cast<uintptr_t>(stepper.copies);
    if (!stepper.copies || offset >= copy_count * sizeof(Copy))
        return false;
    const size_t index = offset / sizeof(Copy);
    const size_t done = offset % sizeof(Copy) / instruction_size;
    state.pc = stepper.origins[index] + done * instruction_size;
    return info.si_signo == SIGTRAP && done == stepper.lengths[index];
}

State* interrupted_state() { return stepper.interrupted; }

} // namespace detail
} // namespace livecpp
