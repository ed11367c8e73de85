// The C++ library's part of the standard streams.
#include "output.h"

#include <cstdio>
#include <iostream>

namespace livecpp {
namespace detail {

bool set_buffered(std::ostream& stream, bool buffered) {
    const auto earlier = stream.setf(buffered ? std::ios::fmtflags() : std::ios::unitbuf, std::ios::unitbuf);
    return (earlier & std::ios::unitbuf) == 0;
}

void flush_output() {
    std::cout.flush();
    std::clog.flush();
    std::wcout.flush();
    std::wclog.flush();
    std::fflush(stdout);
    std::fflush(stderr);
}

} // namespace detail
} // namespace livecpp
