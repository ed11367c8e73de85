// Hands one job at a time from the transport thread to the thread that is to run it.
#ifndef LIVECPP_DISPATCH_H
#define LIVECPP_DISPATCH_H

#include "job.h"
#include "output.h"

namespace livecpp {
namespace detail {

/// When the job has ended or been withdrawn, the eventfd `wake` is written and take_outcome() succeeds.
void queue_job(Job job, OutputPipes output, int wake);
bool take_outcome(Outcome& outcome);
bool job_is_queued();
/// False if the job has already started.
bool withdraw_job();
void wait_for_job();

void pause_host();
void run_jobs_while_paused();
bool host_is_paused();
void resume_host();

/// Starts a detached thread that takes none of the host's signals.
void start_thread(const char* name, void* (*body)(void*));

} // namespace detail
} // namespace livecpp

#endif
