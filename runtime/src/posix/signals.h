// Borrows the host's signals for the length of a job.
#ifndef LIVECPP_SIGNALS_H
#define LIVECPP_SIGNALS_H

#include "../address.h"

#include <csignal>

namespace livecpp {
namespace detail {

/// Ignored by default and by debuggers, so a late one does no harm.
const int stop_signal = SIGURG;

/// While one exists, faults and the stop signal go to `handler`, on a stack of their own.
class BorrowedSignals {
public:
    using Handler = void (*)(int, siginfo_t*, void*);
    explicit BorrowedSignals(Handler handler);
    BorrowedSignals(const BorrowedSignals&) = delete;
    BorrowedSignals& operator=(const BorrowedSignals&) = delete;
    ~BorrowedSignals();

private:
    Handler installed;
    stack_t host_stack = {};
    sigset_t host_mask = {};
};

/// Treats a signal as the host would have.
void pass_to_host(int signal, siginfo_t* info, void* context);

/// Holds back the far end of this thread's stack. An overflow inside malloc can then be given room to
/// finish and unlock the heap.
void hold_stack_reserve();
/// Returns what was held, which is empty if nothing was.
Range release_stack_reserve();

} // namespace detail
} // namespace livecpp

#endif
