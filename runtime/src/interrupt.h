// Ctrl-C: stops the running job where that does least harm.
#ifndef LIVECPP_INTERRUPT_H
#define LIVECPP_INTERRUPT_H

#include "machine.h"

namespace livecpp {
namespace detail {

// For the transport thread. A request stands until forget_stop(), and needs repeating until then.
void request_stop(bool force);
void repeat_stop();

// For the thread that runs the job.
void accept_stops(bool accept);
bool stop_is_requested();
bool stop_is_forced();
void forget_stop();

/// For the signal handler: abandons the call, or arranges to look again at a better moment.
void seek_stop(Registers& registers, bool stepped);

} // namespace detail
} // namespace livecpp

#endif
