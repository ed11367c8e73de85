// Return addresses on x86-64, which are plain.
#include "../machine.h"

namespace livecpp {
namespace detail {

uintptr_t diversion_for(const uintptr_t*) { return diversion_address(); }

} // namespace detail
} // namespace livecpp
