// The system reports through errno too.
#include "../last_errors.h"

#include <cerrno>

namespace livecpp {
namespace detail {

LastErrors last_errors() { return {errno, 0}; }

void set_last_errors(LastErrors errors) { errno = errors.of_library; }

} // namespace detail
} // namespace livecpp
