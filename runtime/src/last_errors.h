// What a failed call leaves for its thread to read. The host and the session each have their own.
#ifndef LIVECPP_LAST_ERRORS_H
#define LIVECPP_LAST_ERRORS_H

namespace livecpp {
namespace detail {

struct LastErrors {
    /// errno.
    int of_library;
    /// GetLastError(), on Windows.
    unsigned long of_system;
};

LastErrors last_errors();
void set_last_errors(LastErrors errors);

} // namespace detail
} // namespace livecpp

#endif
