// Redirects on x86-64. The code is patched once:
//
//     function-14   address of a relay
//     function-6    jmp *(function-14)
//     function      jmp function-6
//     function+2    the original body
//
// The relay jumps through an aligned word, so every later change is one atomic store. The word at
// function-14 cannot serve for that, since it may straddle two cache lines.
//
// A function of a MinGW host has five NOPs at its entry and none before it. They become a jump to a distant
// landing, which jumps to the relay.
#include "../patch.h"

#include "../address.h"
#include "../install.h"
#include "../lasting.h"
#include "../relays.h"

#include <algorithm>
#include <cstring>
#include <set>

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

const size_t long_entry_size = 5;
const uint8_t long_jump = 0xe9;

struct Landings {
    std::set<uintptr_t> blocks;
    std::set<uintptr_t> functions;
};

bool has_long_entry(uintptr_t function) {
    const uint8_t* entry = pointer_to<uint8_t>(function);
    return std::all_of(entry, entry + long_entry_size, [](uint8_t byte) { return byte == nop; });
}

bool write_landing(uintptr_t landing, uintptr_t relay) {
    const uintptr_t block_size = 64U << 10U;
    const uintptr_t end = landing + jump_size + sizeof relay;
    std::set<uintptr_t>& blocks = lasting<Landings>().blocks;
    for (uintptr_t block = landing - landing % block_size; block < end; block += block_size) {
        if (blocks.count(block) == 0 && !allocate_pages_at(block, block_size))
            return false;
        blocks.insert(block);
    }
    if (!protect_pages(page_of(landing), end - page_of(landing), Access::write_and_execute))
        return false;
    write_indirect_jump(landing, landing + jump_size);
    std::memcpy(pointer_to<void>(landing + jump_size), &relay, sizeof relay);
    return protect_pages(page_of(landing), end - page_of(landing), Access::execute);
}

/// A thread may be among the NOPs, so each byte of the jump's distance is a harmless instruction too.
bool prepare_long_entry(uintptr_t function) {
    Relays& relays = lasting<Relays>();
    const uintptr_t relay = relays.take(write_indirect_jump);
    const uintptr_t size = function + long_entry_size - page_of(function);
    // cld, stc, clc and cmc. Functions are 16 bytes apart or more, and so are their landings.
    for (const uint8_t filler : std::initializer_list<uint8_t>{0xfc, 0xf9, 0xf8, 0xf5}) {
        const uintptr_t distance = ~uintptr_t{UINT32_MAX} | uintptr_t{filler} * 0x01010101U;
        if (relay == 0 || !write_landing(function + long_entry_size + distance, relay))
            continue;
        if (!protect_pages(page_of(function), size, Access::write_and_execute))
            return false;
        relays.by_function[function] = relay;
        lasting<Landings>().functions.insert(function);
        set_redirect(function, 0);
        for (size_t index = 1; index < long_entry_size; ++index)
            publish(function + index, filler);
        publish(function, long_jump);
        return protect_pages(page_of(function), size, Access::execute);
    }
    return false;
}

} // namespace

bool prepare_redirect(uintptr_t function) {
    Relays& relays = lasting<Relays>();
    if (relays.by_function.count(function) != 0)
        return true;
    if (!is_patchable(function) && has_long_entry(function))
        return prepare_long_entry(function);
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
    const size_t patched = lasting<Landings>().functions.count(function) != 0 ? long_entry_size : entry_size;
    lasting<Relays>().aim(function, body == 0 || body == function ? function + patched : body);
}

} // namespace detail
} // namespace livecpp
