// Sends the callers of a plugin's function to another body, while other threads may be calling it.
#ifndef LIVECPP_PATCH_H
#define LIVECPP_PATCH_H

#include <cstdint>

namespace livecpp {
namespace detail {

/// Does all that can fail, and leaves the function behaving as before. It must have been compiled with the
/// flags in cli/toolchain/platform.rs.
bool prepare_redirect(uintptr_t function);

/// For a prepared function. A body of zero restores the original.
void set_redirect(uintptr_t function, uintptr_t body);

} // namespace detail
} // namespace livecpp

#endif
