// Hands one job at a time from the transport thread to the thread that is to run it.
#ifndef LIVECPP_DISPATCH_H
#define LIVECPP_DISPATCH_H

#include "job.h"
#include "output.h"

namespace livecpp {
namespace detail {

/// Who sent a job.
struct Sender {
    OutputPipes output;
    /// A bell. Once the job has ended or been withdrawn, it rings and take_outcome() succeeds.
    int wake;
    /// If set, only run_console_job() with this console runs the job.
    const void* console;
};

void queue_job(Job job, Sender sender);
bool take_outcome(Outcome& outcome);
bool job_is_queued();
/// False if the job has already started.
bool withdraw_job();
void wait_for_job();

/// `done` if no job was waiting for this console. Unless null, `output` replaces the sender's.
Ending run_console_job(const void* console, const OutputPipes* output);
/// Readable from when a console's job is queued until the next run_console_job().
int console_bell();

void pause_host();
void run_jobs_while_paused();
bool host_is_paused();
void resume_host();

} // namespace detail
} // namespace livecpp

#endif
