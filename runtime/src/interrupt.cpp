// Finds a safe point to stop.
//
// Frames of the host or a library may hold locks, so they are left to finish, with their return diverted.
// Typed code has locks and half-made changes inlined into it too. It is therefore single-stepped for a
// moment, to stop at the head of its loop, where there usually are none.
#include "interrupt.h"

#include "diversion.h"
#include "guard.h"
#include "lasting.h"
#include "platform.h"
#include "plugins.h"
#include "threads.h"

#include <atomic>
#include <chrono>

namespace livecpp {
namespace detail {
namespace {

// How long to look for a loop's head. A thread that is blocked or preempted must not use the search up.
const int64_t search_work_ms = LIVECPP_STEPPING_MS;
const int64_t search_wait_ms = 1000;

enum class Urgency : uint8_t { none, polite, forced };

struct Target {
    Mutex mutex;
    bool accepts = false;
};

/// Touched only by the job's thread.
struct Search {
    bool started;
    int64_t work_deadline;
    int64_t wait_deadline;
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t function;
    uintptr_t loop_head;
    uintptr_t loop_sp;
};

std::atomic<Urgency> urgency(Urgency::none);
// Each signal would cut another of the host's sleeps short.
std::atomic<bool> host_is_asleep(false);
Search stop_search;

int64_t now_ms() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

bool search_is_over() {
    return thread_work_ms() >= stop_search.work_deadline || now_ms() >= stop_search.wait_deadline;
}

[[noreturn]] void stop_at(const Registers& registers) {
    guard_backtrace().record(registers.pc());
    abandon_as_interrupted();
}

/// The lowest target of a backward jump in the outermost function that has one, on its second visit. Higher
/// ones belong to inner loops, or to unlikely branches rejoining the main path.
bool is_loop_head(const Registers& registers, uintptr_t function) {
    Search& search = stop_search;
    if (function != search.function || registers.sp() != search.sp || registers.pc() > search.pc)
        return false;
    if (registers.pc() == search.loop_head)
        return true;
    const bool is_in_caller = registers.sp() > search.loop_sp;
    if (is_in_caller || (registers.sp() == search.loop_sp && registers.pc() < search.loop_head)) {
        search.loop_head = registers.pc();
        search.loop_sp = registers.sp();
    }
    return false;
}

void step_from(Registers& registers, uintptr_t function) {
    stop_search.pc = registers.pc();
    stop_search.sp = registers.sp();
    stop_search.function = function;
    registers.set_stepping(true);
}

void wait_for_return(const Registers& registers, const Survey& survey) {
    const bool woken = registers.was_woken();
    if (!survey.has_host_frames && (woken || registers.is_waiting_for_input()))
        stop_at(registers);
    if (woken) // the call was meant to take long, so what follows it must not run
        stop_search.wait_deadline = 0;
    host_is_asleep = divert(survey.return_to_typed_code) && woken;
}

} // namespace

void seek_stop(Registers& registers, bool stepped) {
    Search& search = stop_search;
    if (!stop_is_requested() || is_walking())
        return registers.set_stepping(false);
    if (stepped && registers.sp() == search.sp && registers.follows(search.pc))
        return step_from(registers, search.function);
    if (!search.started) {
        search.started = true;
        search.work_deadline = thread_work_ms() + search_work_ms;
        search.wait_deadline = now_ms() + search_wait_ms;
    }
    complete_diversion(registers);
    cancel_diversion();
    registers.set_stepping(false);
    host_is_asleep = false;
    if (stop_is_forced())
        stop_at(registers);

    const Survey survey = survey_stack(registers.pc());
    if (!survey.complete) {
        if (plugin_at(registers.pc())) // a linker's stub, with no unwind table
            step_from(registers, 0);
    } else if (survey.has_host_frames || survey.has_standard_frames) {
        wait_for_return(registers, survey);
    } else if (survey.has_typed_frames) {
        if (search_is_over() || (stepped && is_loop_head(registers, survey.function)))
            stop_at(registers);
        step_from(registers, survey.function);
    }
}

void request_stop(bool force) {
    if (!stop_is_forced())
        urgency = force ? Urgency::forced : Urgency::polite;
}

void repeat_stop() {
    Target& target = lasting<Target>();
    const Lock lock(target.mutex);
    if (target.accepts && stop_is_requested() && (stop_is_forced() || !host_is_asleep))
        nudge_guarded_thread();
}

void accept_stops(bool accept) {
    Target& target = lasting<Target>();
    const Lock lock(target.mutex);
    target.accepts = accept;
}

bool stop_is_requested() { return urgency != Urgency::none; }

bool stop_is_forced() { return urgency == Urgency::forced; }

void forget_stop() {
    urgency = Urgency::none;
    host_is_asleep = false;
    stop_search = Search();
}

} // namespace detail
} // namespace livecpp
