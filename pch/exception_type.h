// The mangled type of the exception that is being handled. It is empty for one of another language.
#pragma once

#ifndef _MSC_VER

#include <cxxabi.h>
#include <exception>
#include <typeinfo>

namespace livecpp {
namespace detail {

static inline const char* current_exception_type() {
    return std::current_exception() ? abi::__cxa_current_exception_type()->name() : "";
}

} // namespace detail
} // namespace livecpp

#else

extern "C" void** __current_exception();

namespace livecpp {
namespace detail {

// Windows' EXCEPTION_RECORD, with the parameters of a C++ throw.
struct ThrowRecord {
    unsigned code, flags;
    const void *nested, *address;
    unsigned parameter_count;
    const void *version, *object;
    const int* description;
    const char* module;
};

static inline const char* current_exception_type() {
    const unsigned of_cpp = 0xe06d7363;
    const auto* record = static_cast<const ThrowRecord*>(*__current_exception());
    if (!record || record->code != of_cpp)
        return "";
    // Each of these tables leads to the next by an offset in the module that threw.
    const int* catchable_types = reinterpret_cast<const int*>(record->module + record->description[3]);
    const int* own_type = reinterpret_cast<const int*>(record->module + catchable_types[1]);
    return record->module + own_type[1] + 2 * sizeof(void*);
}

} // namespace detail
} // namespace livecpp

#endif
