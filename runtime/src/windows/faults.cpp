// Uses the words that the same faults have on other systems.
#include "faults.h"

#include <cstdio>

namespace livecpp {
namespace detail {

bool is_cpp_throw(const EXCEPTION_RECORD& exception) {
    const DWORD of_gcc = 0x20474343;
    const DWORD of_msvc = 0xe06d7363;
    return exception.ExceptionCode == of_gcc || exception.ExceptionCode == of_msvc;
}

bool is_fault(const EXCEPTION_RECORD& exception) {
    const bool is_error = exception.ExceptionCode >> 30U == 3;
    return exception.ExceptionCode == EXCEPTION_BREAKPOINT || (is_error && !is_cpp_throw(exception));
}

std::string describe_fault(const EXCEPTION_RECORD& exception) {
    char text[64] = "";
    switch (exception.ExceptionCode) {
    case EXCEPTION_ACCESS_VIOLATION:
    case EXCEPTION_IN_PAGE_ERROR:
        // All ones stands for an address that the processor would not even look up.
        if (exception.ExceptionInformation[1] != UINTPTR_MAX)
            std::snprintf(text, sizeof text, " at address 0x%llx", exception.ExceptionInformation[1]);
        return "segmentation fault" + std::string(text);
    case EXCEPTION_STACK_OVERFLOW:
        return "stack overflow";
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
    case EXCEPTION_INT_OVERFLOW:
        return "integer division by zero or overflow";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
    case EXCEPTION_PRIV_INSTRUCTION:
        return "illegal instruction";
    case EXCEPTION_BREAKPOINT:
        return "trap";
    case EXCEPTION_FLT_DIVIDE_BY_ZERO:
    case EXCEPTION_FLT_INVALID_OPERATION:
    case EXCEPTION_FLT_OVERFLOW:
    case EXCEPTION_FLT_UNDERFLOW:
        return "arithmetic error";
    default:
        std::snprintf(text, sizeof text, "Windows exception 0x%08lX", exception.ExceptionCode);
        return text;
    }
}

} // namespace detail
} // namespace livecpp
