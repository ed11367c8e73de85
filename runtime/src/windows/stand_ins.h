// Functions that end the process or wait are replaced in import tables. Outside a submission they pass the
// call on.
#ifndef LIVECPP_WINDOWS_STAND_INS_H
#define LIVECPP_WINDOWS_STAND_INS_H

#include <cstdint>

namespace livecpp {
namespace detail {

/// For the executable, a DLL or a plugin. A second call does no harm.
void install_stand_ins(uintptr_t image);

/// For a sleep that `caller` began in a submission: abandons it, if no frame of the host is under way.
void stop_sleeping(void* caller);

} // namespace detail
} // namespace livecpp

#endif
