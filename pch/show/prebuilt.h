// The commonest values are written by code in the support plugin, so a line instantiates none of it.
// No hook or operator<< applies to these types.
#pragma once

#include <string>

#include "printer.h"

namespace livecpp {
namespace values {

template <class T> struct Prebuilt {
    static void format(Printer& printer, const volatile void* address);
};

#define LIVECPP_EACH_PREBUILT(X)                                                                             \
    X(bool) X(int) X(unsigned) X(long) X(unsigned long) X(float) X(double) X(std::string)

inline namespace own LIVECPP_PER_PLUGIN {
#define LIVECPP_USE_PREBUILT(T)                                                                              \
    template <> struct At<const T> : Prebuilt<T> {};
LIVECPP_EACH_PREBUILT(LIVECPP_USE_PREBUILT)
#undef LIVECPP_USE_PREBUILT
} // namespace own LIVECPP_PER_PLUGIN

} // namespace values
} // namespace livecpp
