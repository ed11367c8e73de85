// Chooses where jobs run: on the main thread while paused, else in poll(), else on a thread of their own.
// A console runs its own.
#include "dispatch.h"

#include "channel.h"
#include "guard.h"
#include "interrupt.h"
#include "last_errors.h"
#include "lasting.h"
#include "modules.h"
#include "threads.h"

#include <livecpp/livecpp.h>

namespace livecpp {
namespace detail {

LIVECPP_EXPORT bool job_is_waiting = false;

namespace {

struct Mailbox {
    Mutex mutex;
    Condition changed;
    Job job;
    Sender sender = {{-1, -1}, -1, nullptr};
    Outcome outcome;
    bool has_outcome = false;
    bool paused = false;
    bool has_worker = false;
};

std::atomic<bool> host_polls(false);

bool has_job_for(const Mailbox& box, const void* console) {
    return job_is_waiting && box.sender.console == console;
}

bool needs_worker(const Mailbox& box) { return has_job_for(box, nullptr) && !box.paused && !host_polls; }

void set_waiting(bool waiting) { publish(reinterpret_cast<uintptr_t>(&job_is_waiting), waiting); }

void post_outcome(Mailbox& box, Lock& lock, Outcome outcome) {
    box.outcome = std::move(outcome);
    box.has_outcome = true;
    const int wake = box.sender.wake;
    lock.unlock();
    ring(wake);
}

/// Takes the lock held, and returns with it released.
Ending run_job(Mailbox& box, Lock& lock) {
    const LastErrors of_host = last_errors();
    set_waiting(false);
    forget_stop();
    const Job job = std::move(box.job);
    lock.unlock();
    Outcome outcome;
    {
        // A save may come while the prompt is not reading.
        const CapturedOutput captured(job.kind == Request::install ? OutputPipes{-1, -1} : box.sender.output);
        outcome = perform(job);
    }
    const Ending ending = outcome.ending;
    lock.lock();
    post_outcome(box, lock, std::move(outcome));
    set_last_errors(of_host);
    return ending;
}

void* work(void*) {
    Mailbox& box = lasting<Mailbox>();
    for (;;) {
        Lock lock(box.mutex);
        box.changed.wait(lock, [&] { return needs_worker(box); });
        // So that raise() works in a submission, and its threads and children start as the host's would.
        copy_main_signal_mask();
        run_job(box, lock);
        block_all_signals();
    }
}

} // namespace

void queue_job(Job job, Sender sender) {
    Mailbox& box = lasting<Mailbox>();
    Lock lock(box.mutex);
    box.job = std::move(job);
    box.sender = sender;
    set_waiting(true);
    if (sender.console)
        ring(console_bell());
    if (needs_worker(box) && !box.has_worker) {
        box.has_worker = true;
        start_thread("livecpp-run", work);
    }
    lock.unlock();
    box.changed.notify_all();
}

LIVECPP_EXPORT void run_waiting_job() {
    const LastErrors of_host = last_errors();
    swap_waiting_scripts();
    set_last_errors(of_host);
    Mailbox& box = lasting<Mailbox>();
    Lock lock(box.mutex);
    if (has_job_for(box, nullptr))
        run_job(box, lock);
}

Ending run_console_job(const void* console, const OutputPipes* output) {
    Mailbox& box = lasting<Mailbox>();
    Lock lock(box.mutex);
    if (!job_is_waiting || box.sender.console == console)
        silence(console_bell());
    if (!has_job_for(box, console))
        return Ending::done;
    if (output)
        box.sender.output = *output;
    return run_job(box, lock);
}

int console_bell() {
    static const int bell = new_bell();
    return bell;
}

LIVECPP_EXPORT bool note_that_host_polls() {
    // A submission that mentions poll() says nothing about the host.
    if (!is_guarded())
        host_polls = true;
    return true;
}

bool take_outcome(Outcome& outcome) {
    Mailbox& box = lasting<Mailbox>();
    const Lock lock(box.mutex);
    if (!box.has_outcome)
        return false;
    box.has_outcome = false;
    outcome = std::move(box.outcome);
    return true;
}

bool job_is_queued() { return LIVECPP_PEEK(job_is_waiting); }

bool withdraw_job() {
    Mailbox& box = lasting<Mailbox>();
    Lock lock(box.mutex);
    if (!job_is_waiting)
        return false;
    set_waiting(false);
    post_outcome(box, lock, Outcome(Ending::withdrawn));
    return true;
}

void wait_for_job() {
    Mailbox& box = lasting<Mailbox>();
    Lock lock(box.mutex);
    box.changed.wait(lock, job_is_queued);
}

void pause_host() { lasting<Mailbox>().paused = true; }

void run_jobs_while_paused() {
    Mailbox& box = lasting<Mailbox>();
    for (;;) {
        Lock lock(box.mutex);
        box.changed.wait(lock, [&] { return job_is_waiting || !box.paused; });
        if (!box.paused)
            return;
        run_job(box, lock);
    }
}

bool host_is_paused() { return lasting<Mailbox>().paused; }

void resume_host() {
    Mailbox& box = lasting<Mailbox>();
    const Lock lock(box.mutex);
    box.paused = false;
    box.changed.notify_all();
}

} // namespace detail
} // namespace livecpp
