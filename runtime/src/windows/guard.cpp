// Turns exceptions, faults and exits into outcomes, and reaches a running call for Ctrl-C.
//
// A fault goes to the handler of the entry frame, so that any __except on the way keeps its turn. The
// vectored handler takes those that could not get there, and the traps that a stop sets.
#include "../guard.h"

#include "../diversion.h"
#include "../exceptions.h"
#include "../interrupt.h"
#include "../loader.h"
#include "../output.h"
#include "../plugin_call.h"
#include "../statics.h"
#include "faults.h"
#include "frames.h"
#include "libraries.h"
#include "stand_ins.h"

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <malloc.h>

namespace livecpp {
namespace detail {
namespace {

struct Call : PluginCall {
    EXCEPTION_RECORD fault;
};

Call current_call;
CONTEXT recovery;
std::atomic<DWORD> guarded_thread_id(0);
HANDLE guarded_thread = nullptr;
std::atomic<bool> call_is_under_way(false);
std::atomic<bool> was_abandoned(false);
/// The guarded thread is working on its own stack, so no other thread may.
std::atomic<bool> is_handling(false);
void (*host_abort_handler)(int) = nullptr;
/// From pch/catching.cpp, once that is loaded.
uintptr_t catcher = 0;

struct Handling {
    Handling() { is_handling = true; }
    Handling(const Handling&) = delete;
    Handling& operator=(const Handling&) = delete;
    ~Handling() { is_handling = false; }
};

[[noreturn]] void abandon(Ending ending) {
    call_is_under_way = false;
    was_abandoned = true;
    current_call.ending = current_call.overflowed ? Ending::fault : ending;
    // Unlike longjmp, this does not unwind a stack that may be corrupt.
    for (;;)
        RtlRestoreContext(&recovery, nullptr);
}

void on_fault(const EXCEPTION_RECORD& exception, const CONTEXT& context) {
    if (current_call.overflowed)
        abandon(Ending::fault);
    current_call.fault = exception;
    current_call.overflowed = exception.ExceptionCode == EXCEPTION_STACK_OVERFLOW;
    current_call.backtrace.record(context.Rip);
    if (!current_call.overflowed || !divert(return_from_system_library(context.Rip)))
        abandon(Ending::fault);
}

LONG CALLBACK on_any_exception(EXCEPTION_POINTERS* pointers) {
    if (GetCurrentThreadId() != guarded_thread_id)
        return EXCEPTION_CONTINUE_SEARCH;
    const Handling handling;
    const WalkOrigin origin(*pointers->ContextRecord);
    const EXCEPTION_RECORD& exception = *pointers->ExceptionRecord;
    Registers registers(pointers->ContextRecord);
    const bool is_step =
        (exception.ExceptionCode == EXCEPTION_SINGLE_STEP && is_stepping()) || registers.is_at_diversion();
    registers.set_stepping(false);
    if (!call_is_under_way)
        return is_step ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
    if (is_step) {
        if (current_call.overflowed)
            abandon(Ending::fault);
        seek_stop(registers, true);
        return EXCEPTION_CONTINUE_EXECUTION;
    }
    cancel_diversion();
    const bool is_overflow = current_call.overflowed || exception.ExceptionCode == EXCEPTION_STACK_OVERFLOW;
    const FrameVisitor go_on = [](const StackFrame&, void*) { return true; };
    if (!is_fault(exception) ||
        (!is_overflow && image_at(registers.pc()) != 0 && walk_stack(0, go_on, nullptr)))
        return EXCEPTION_CONTINUE_SEARCH;
    on_fault(exception, *pointers->ContextRecord);
    return EXCEPTION_CONTINUE_EXECUTION;
}

/// For the calls of abort() that the C library makes itself.
// NOLINTBEGIN(bugprone-signal-handler): abort() is its only cause.
extern "C" void livecpp_on_abort(int signal) {
    if (is_guarded())
        abandon_as_fault(LIVECPP_CALLER, "abort() was called");
    std::signal(signal, host_abort_handler);
    std::raise(signal);
}
// NOLINTEND(bugprone-signal-handler)

/// Keeps nothing in its frame, since RtlCaptureContext returns twice.
LIVECPP_NOINLINE void call_recoverably() {
    RtlCaptureContext(&recovery);
    if (was_abandoned.exchange(false))
        return;
    call_is_under_way = true;
    make_call(current_call, enter);
    call_is_under_way = false;
}

/// The thread is suspended in this state. True if the state is to change.
bool steer(CONTEXT& context) {
    const auto stop = reinterpret_cast<uintptr_t>(&abandon_as_interrupted);
    const WalkOrigin origin(context);
    Registers registers(&context);
    if (plugin_at(registers.pc())) {
        registers.set_stepping(true);
        return true;
    }
    if (is_stepping() || registers.is_at_diversion() || registers.pc() == stop)
        return false;
    if (!stop_is_forced()) {
        const Survey survey = survey_stack(registers.pc());
        divert(survey.complete ? survey.return_to_typed_code : nullptr);
        return false;
    }
    cancel_diversion();
    if (!current_call.overflowed)
        current_call.backtrace.record(registers.pc());
    is_handling = true;
    registers.jump_to(stop);
    context.Rsp = (context.Rsp - 256) / 16 * 16 - sizeof(uintptr_t); // as just after a call
    return true;
}

} // namespace

Guard::Guard() {
    // It stays, since a handler that was left by a jump cannot be removed.
    static const void* const handler = AddVectoredExceptionHandler(1, on_any_exception);
    static_cast<void>(handler);
    if (catcher == 0)
        find_export("livecpp_call_catching", catcher);
    for (const Library& library : current_libraries())
        if (!library.is_of_windows)
            install_stand_ins(library.image);
    prepare_walks();
    guarded_thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_SET_CONTEXT, FALSE,
                                GetCurrentThreadId());
    guarded_thread_id = GetCurrentThreadId();
    host_abort_handler = std::signal(SIGABRT, livecpp_on_abort);
    borrow_terminate();
    accept_stops(true);
}

Guard::~Guard() {
    accept_stops(false);
    return_terminate();
    const auto installed = std::signal(SIGABRT, host_abort_handler);
    if (installed != livecpp_on_abort && installed != SIG_DFL) // one was installed meanwhile, and stays
        std::signal(SIGABRT, installed);
    guarded_thread_id = 0;
    CloseHandle(guarded_thread);
}

Outcome Guard::call(Callback function, void* argument) const {
    Outcome outcome;
    const ExceptionState exceptions = exception_state();
    current_call = Call();
    current_call.function = function;
    current_call.argument = argument;
    current_call.outcome = &outcome;
    keep_stack_in_reserve();
    call_recoverably();

    WalkOrigin::forget();
    forget_diversion();
    is_handling = false;
    outcome.ending = current_call.ending;
    if (outcome.ending == Ending::fault || outcome.ending == Ending::interrupted) {
        if (current_call.overflowed)
            _resetstkoflw();
        restore_exception_state(exceptions);
        abort_static_initialisers();
        unlock_streams();
    }
    if (outcome.ending == Ending::fault)
        outcome.cause = current_call.fault.ExceptionCode != 0 ? describe_fault(current_call.fault)
                                                              : current_call.stated_cause;
    if (outcome.ending != Ending::done)
        outcome.frames = current_call.backtrace.frames();
    current_call.outcome = nullptr;
    return outcome;
}

bool is_guarded() { return call_is_under_way && GetCurrentThreadId() == guarded_thread_id; }

void nudge_guarded_thread() {
    if (SuspendThread(guarded_thread) == static_cast<DWORD>(-1))
        return;
    CONTEXT context = {};
    context.ContextFlags = CONTEXT_FULL;
    // Only once this returns has the thread stopped.
    if (GetThreadContext(guarded_thread, &context) != 0 && call_is_under_way && !is_handling &&
        steer(context))
        SetThreadContext(guarded_thread, &context);
    ResumeThread(guarded_thread);
}

void stop_sleeping(void* caller) {
    const Handling handling;
    cancel_diversion();
    const Survey survey = survey_stack(reinterpret_cast<uintptr_t>(caller));
    if (!survey.complete || survey.has_host_frames) {
        divert(survey.complete ? survey.return_to_typed_code : nullptr);
        return;
    }
    current_call.backtrace.record(reinterpret_cast<uintptr_t>(caller));
    abandon(Ending::interrupted);
}

void call_catching(void (*body)(), void (*caught)(const char* type, const char* what)) {
    catcher != 0 ? pointer_to<decltype(call_catching)>(catcher)(body, caught) : body();
}

Backtrace& guard_backtrace() { return current_call.backtrace; }

void abandon_as_interrupted() { abandon(Ending::interrupted); }

void abandon_as_fault(void* caller, const char* cause, ...) {
    is_handling = true;
    cancel_diversion();
    va_list values;
    va_start(values, cause);
    std::vsnprintf(current_call.stated_cause, sizeof current_call.stated_cause, cause, values);
    va_end(values);
    current_call.backtrace.record(reinterpret_cast<uintptr_t>(caller));
    abandon(Ending::fault);
}

// The search for a handler comes before any unwinding, so the stack still shows where the throw was.
EXCEPTION_DISPOSITION on_exception_at_entry(EXCEPTION_RECORD* exception, void*, CONTEXT* context, void*) {
    const Handling handling;
    const WalkOrigin origin(*context);
    if (is_cpp_throw(*exception))
        current_call.backtrace.record(context->Rip);
    else if (is_fault(*exception))
        on_fault(*exception, *context);
    return ExceptionContinueSearch;
}

// The return was diverted while an exception was on its way already.
EXCEPTION_DISPOSITION on_exception_at_diversion(EXCEPTION_RECORD*, void*, CONTEXT*, void*) {
    abandon(Ending::interrupted);
}

} // namespace detail
} // namespace livecpp
