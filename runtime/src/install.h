// Puts code that livecpp has linked itself beside the host's own, whose data it shares.
#ifndef LIVECPP_INSTALL_H
#define LIVECPP_INSTALL_H

#include "address.h"
#include "wire.h"

namespace livecpp {
namespace detail {

/// Fills some reserved pages: code and constants first, then variables.
struct Image {
    uintptr_t start;
    std::string bytes;
    uint64_t code_size;
    Range unwinding;
};

/// Answers with pages within reach of a module's code, and with the number of installs so far.
Writer reserve_pages(Reader& request);
Image read_image(Reader& reader);
void count_install();
bool place_image(const Image& image);
bool is_in_image(uintptr_t address);

/// For each function, one character: '2' if this thread is inside it, '1' if another may be, else '0'.
std::string find_calls_under_way(const std::vector<Range>& functions);

// Each system defines the rest.

/// False if something lies there.
bool allocate_pages_at(uintptr_t start, size_t size);
void register_unwinding(const Image& image);
std::vector<uintptr_t> return_addresses();
/// Shows the part of each other thread's stack that is in use, as far as the system tells.
void visit_other_stacks(void (*visit)(uintptr_t word, void* state), void* state);

} // namespace detail
} // namespace livecpp

#endif
