// Redirects on macOS, where code cannot be changed. Each function is entered through a stub that jumps
// through a word, and cli/binary/mach/stubs.rs describes both.
#include "../patch.h"

#include "../aarch64/registers.h"
#include "../address.h"

namespace livecpp {
namespace detail {
namespace {

const uint32_t stub_load = 0xf9400210;
const uint32_t stub_jump = 0xd61f0200;

/// The word that the stub jumps through. The one after it keeps the original.
uintptr_t word_of_stub(uintptr_t stub) {
    const uint32_t* code = pointer_to<uint32_t>(stub);
    // The data lies after the code, so the number of pages between them is not negative.
    const uintptr_t pages = (code[0] >> 5U & 0x7ffffU) << 2U | (code[0] >> 29U & 3U);
    return (((stub >> 12U) + pages) << 12U) + (code[1] >> 10U & 0xfffU);
}

} // namespace

bool prepare_redirect(uintptr_t function) {
    const uint32_t* code = pointer_to<uint32_t>(function);
    return code[2] == stub_load && code[3] == stub_jump;
}

void set_redirect(uintptr_t function, uintptr_t body) {
    const uintptr_t word = word_of_stub(function);
    publish(word, body == 0 || body == function ? pointer_to<uintptr_t>(word)[1] : body);
}

} // namespace detail
} // namespace livecpp
