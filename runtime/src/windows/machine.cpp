// Registers and the two frames, on x86-64. The frames are made at run time, since MSVC has no assembly.
#include "../machine.h"

#include "frames.h"

#include <cstddef>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const DWORD trace_flag = 0x100;
const uintptr_t instruction_size_limit = 15;

volatile bool trap_is_due = false;

/// As Windows' unwinder reads it.
struct UnwindInfo {
    uint8_t version_and_flags;
    uint8_t prologue_size;
    uint8_t code_count;
    uint8_t frame_register;
    uint16_t codes[2];
    uint32_t handler;
};

struct FarJump {
    uint8_t code[8];
    decltype(&on_exception_at_entry) target;
};

struct Frames {
    uint8_t enter[15];
    uint8_t entered[9];
    uint8_t diversion[8];
    FarJump handlers[2];
    UnwindInfo unwinding[2];
    RUNTIME_FUNCTION functions[2];
};

const Frames* make_frames() {
    const uint32_t diversion = offsetof(Frames, diversion);
    const uint32_t handlers = offsetof(Frames, handlers);
    const uint32_t unwinding = offsetof(Frames, unwinding);
    const uintptr_t page = allocate_pages(page_size());
    Frames* frames = pointer_to<Frames>(page);
    *frames = Frames{
        // sub rsp, 4008; mov rax, rcx; mov rcx, rdx; call rax. A small buffer overrun ends in that room.
        {0x48, 0x81, 0xec, 0xa8, 0x0f, 0, 0, 0x48, 0x89, 0xc8, 0x48, 0x89, 0xd1, 0xff, 0xd0},
        // nop; add rsp, 4008; ret. With no NOP the unwinder would see an epilogue, and call no handler.
        {0x90, 0x48, 0x81, 0xc4, 0xa8, 0x0f, 0, 0, 0xc3},
        // nop; int3; ud2
        {0x90, 0xcc, 0x0f, 0x0b},
        {{{0xff, 0x25, 2}, on_exception_at_entry}, {{0xff, 0x25, 2}, on_exception_at_diversion}},
        // The first handler is for the search, and the second for the unwinding too.
        {{0x09, 7, 2, 0, {0x0107, 4008 / 8}, handlers},
         {0x19, 0, 2, 0, {0x0100, 0}, handlers + sizeof(FarJump)}},
        {}};
    const uint32_t functions[] = {0,         diversion, unwinding,
                                  diversion, handlers,  unwinding + sizeof(UnwindInfo)};
    std::memcpy(frames->functions, functions, sizeof functions);
    protect_pages(page, page_size(), Access::execute);
    RtlAddFunctionTable(frames->functions, 2, page);
    return frames;
}

const Frames& made_frames() {
    static const Frames* const frames = make_frames();
    return *frames;
}

CONTEXT& state_of(void* context) { return *static_cast<CONTEXT*>(context); }

} // namespace

void enter(void (*function)(void*), void* argument) {
    pointer_to<decltype(enter)>(reinterpret_cast<uintptr_t>(made_frames().enter))(function, argument);
}

uintptr_t entered_address() { return reinterpret_cast<uintptr_t>(made_frames().entered); }

uintptr_t diversion_address() { return reinterpret_cast<uintptr_t>(made_frames().diversion) + 1; }

bool is_stepping() { return trap_is_due; }

uintptr_t Registers::pc() const { return state_of(context).Rip; }

uintptr_t Registers::sp() const { return state_of(context).Rsp; }

void Registers::jump_to(uintptr_t address) { state_of(context).Rip = address; }

void Registers::set_stepping(bool stepping) {
    DWORD& flags = state_of(context).EFlags;
    flags = stepping ? flags | trace_flag : flags & ~trace_flag;
    trap_is_due = stepping;
}

bool Registers::is_at_diversion() const { return pc() - diversion_address() <= 1; }

bool Registers::follows(uintptr_t earlier_pc) const {
    return pc() > earlier_pc && pc() - earlier_pc <= instruction_size_limit;
}

// Nothing interrupts a system call here. See stand_ins.cpp for sleeps and waits.
bool Registers::was_woken() const { return false; }

bool Registers::is_waiting_for_input() const { return false; }

} // namespace detail
} // namespace livecpp
