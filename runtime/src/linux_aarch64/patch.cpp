// Redirects on AArch64. The code is patched once:
//
//     function-16   address of a relay
//     function-8    ldr x16, function-16
//     function-4    br x16
//     function      b function-8
//     function+4    the original body
//
// A NOP may become a branch while other threads run it, and a call may change x16 on its way.
#include "../patch.h"

#include "../aarch64/registers.h"
#include "../address.h"
#include "../lasting.h"
#include "../relays.h"

#include <algorithm>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const size_t padding_size = 16;
const size_t jump_size = 8;
const uint32_t nop = 0xd503201f;
const uint32_t load_x16 = 0x58000010;
const uint32_t branch_to_x16 = 0xd61f0200;
const uint32_t branch_two_back = 0x17fffffe;

void write_indirect_jump(uintptr_t at, uintptr_t word) {
    const auto distance = static_cast<uint32_t>((word - at) / instruction_size) & 0x7ffffU;
    uint32_t* code = pointer_to<uint32_t>(at);
    code[0] = load_x16 | distance << 5U;
    code[1] = branch_to_x16;
}

bool is_patchable(uintptr_t function) {
    return is_mapped(function - padding_size) &&
           std::all_of(pointer_to<uint32_t>(function - padding_size), pointer_to<uint32_t>(function) + 1,
                       [](uint32_t instruction) { return instruction == nop; });
}

bool protect_entry(uintptr_t function, Access access) {
    const uintptr_t start = page_of(function - padding_size);
    return protect_pages(start, function + instruction_size - start, access);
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
    // Every thread must be able to fetch the jump before it can be sent there.
    __builtin___clear_cache(pointer_to<char>(function - jump_size), pointer_to<char>(function));
    publish(function, branch_two_back);
    protect_entry(function, Access::execute);
    return true;
}

void set_redirect(uintptr_t function, uintptr_t body) {
    lasting<Relays>().aim(function, body == 0 || body == function ? function + instruction_size : body);
}

} // namespace detail
} // namespace livecpp
