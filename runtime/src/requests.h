// What the host does for the prompt that has joined it. Used only on the transport thread.
#ifndef LIVECPP_REQUESTS_H
#define LIVECPP_REQUESTS_H

#include "dispatch.h"
#include "wire.h"

#include <chrono>

namespace livecpp {
namespace detail {

class Prompt {
public:
    /// Owns the sender's pipes.
    Prompt(int connected, Sender of_jobs) : socket(connected), sender(of_jobs) {}
    Prompt(const Prompt&) = delete;
    Prompt& operator=(const Prompt&) = delete;
    ~Prompt();

    /// False for a request that is malformed or out of turn.
    bool serve(Request request, Reader& reader);
    /// Reports on the job under way. False once the prompt has left and its last job has ended.
    bool follow_job();
    /// How soon follow_job() is due again, or -1 for never.
    int patience_ms() const;
    /// The connection is gone: stops the job, as a first Ctrl-C would.
    void leave();
    bool is_on(int connection) const { return socket == connection; }

private:
    enum class Phase : uint8_t { idle, queued, quiet, stopping, stopping_slowly };

    bool find_missing(Reader& reader) const;
    bool start_job(Request request, Reader& reader);
    void interrupt(bool force);
    void enter(Phase next);

    int socket;
    Sender sender;
    Phase phase = Phase::idle;
    std::chrono::steady_clock::time_point phase_start;
};

} // namespace detail
} // namespace livecpp

#endif
