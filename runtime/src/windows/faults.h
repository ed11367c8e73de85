// Names the exceptions of Windows.
#ifndef LIVECPP_WINDOWS_FAULTS_H
#define LIVECPP_WINDOWS_FAULTS_H

#include "system.h"

namespace livecpp {
namespace detail {

/// False for a C++ exception, and for a mere message to a debugger.
bool is_fault(const EXCEPTION_RECORD& exception);
bool is_cpp_throw(const EXCEPTION_RECORD& exception);
std::string describe_fault(const EXCEPTION_RECORD& exception);

} // namespace detail
} // namespace livecpp

#endif
