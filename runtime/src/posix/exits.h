// The ways in which code ends the process on purpose. In a submission, each ends only the submission.
#ifndef LIVECPP_EXITS_H
#define LIVECPP_EXITS_H

namespace livecpp {
namespace detail {

/// For a function that would end the process.
void abandon_if_guarded(const char* function, int status, void* caller);

} // namespace detail
} // namespace livecpp

#endif
