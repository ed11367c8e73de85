// Finding errno calls the system, so the system's error is read first and written last.
#include "../last_errors.h"

#include "system.h"

#include <cerrno>

namespace livecpp {
namespace detail {

LastErrors last_errors() {
    const DWORD of_system = GetLastError();
    return {errno, of_system};
}

void set_last_errors(LastErrors errors) {
    errno = errors.of_library;
    SetLastError(errors.of_system);
}

} // namespace detail
} // namespace livecpp
