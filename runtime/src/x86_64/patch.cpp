// Redirects on x86-64. The code is patched once:
//
//     function-14   address of a relay
//     function-6    jmp *(function-14)
//     function      jmp function-6
//     function+2    the original body
//
// The relay jumps through an aligned word, so every later change is one atomic store. The word at
// function-14 cannot serve for that, since it may straddle two cache lines.
#include "../patch.h"

#include "../address.h"
#include "../lasting.h"
#include "../relays.h"

#include <algorithm>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const size_t padding_size = 14;
const size_t entry_size = 2;
const size_t jump_size = 6;
const uint8_t nop = 0x90;

void write_indirect_jump(uintptr_t at, uintptr_t word) {
    const auto distance = static_cast<uint32_t>(word - (at + jump_size));
    uint8_t* code = pointer_to<uint8_t>(at);
    code[0] = 0xff;
    code[1] = 0x25;
    std::memcpy(code + 2, &distance, sizeof distance);
}

// GCC's entry is two one-byte NOPs, clang's is one of two bytes.
bool is_patchable(uintptr_t function) {
    const uint8_t* entry = pointer_to<uint8_t>(function);
    return is_mapped(function - padding_size) &&
           std::all_of(entry - padding_size, entry, [](uint8_t byte) { return byte == nop; }) &&
           (entry[0] == nop || entry[0] == 0x66) && entry[1] == nop;
}

bool protect_entry(uintptr_t function, Access access) {
    const uintptr_t start = page_of(function - padding_size);
    return protect_pages(start, function + entry_size - start, access);
}

} // namespace

bool prepare_redirect(uintptr_t function) {
    Relays& relays = lasting<Relays>();
    if (relays.by_function.count(function) != 0)
        return true;
    const uintptr_t relay = is_patchable(function) ? relays.take(write_indirect_jump) : 0;
    if (relay == 0 || !protect_entry(function, Access::write_and_execute))
        return false;
    relays.by_function[function] = relay;
    set_redirect(function, 0);
    std::memcpy(pointer_to<void>(function - padding_size), &relay, sizeof relay);
    write_indirect_jump(function - jump_size, function - padding_size);
    // Second byte first. On its own it is `clc`, harmless to a thread that is between GCC's two NOPs.
    publish<uint8_t>(function + 1, 0xf8);
    publish<uint8_t>(function, 0xeb);
    protect_entry(function, Access::execute);
    return true;
}

void set_redirect(uintptr_t function, uintptr_t body) {
    lasting<Relays>().aim(function, body == 0 || body == function ? function + entry_size : body);
}

} // namespace detail
} // namespace livecpp
