// Turns exceptions, faults and exits into outcomes.
#include "../guard.h"

#include "../diversion.h"
#include "../exceptions.h"
#include "../interrupt.h"
#include "../machine.h"
#include "../output.h"
#include "../plugin_call.h"
#include "../statics.h"
#include "heap.h"
#include "signals.h"
#include "system.h"
#include "unwinding.h"

#include <cerrno>
#include <cfenv>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

namespace {

struct Call : PluginCall {
    pid_t process;
    uintptr_t stack_floor;
    int signal;
    int code;
    uintptr_t address;
    bool has_address;
};

pthread_t guarded_thread;
const BorrowedSignals* borrowed = nullptr;
Call current_call;
sigjmp_buf recovery;
bool call_is_under_way = false;
/// From pch/catching.cpp, once that is loaded.
decltype(&call_catching) catcher = nullptr;

void set_under_way(bool under_way) { __atomic_store_n(&call_is_under_way, under_way, __ATOMIC_SEQ_CST); }

[[noreturn]] void abandon(Ending ending) {
    set_under_way(false);
    current_call.ending = current_call.overflowed ? Ending::fault : ending;
    siglongjmp(recovery, 1);
}

void on_fault(const siginfo_t& info, Registers registers) {
    abandon_walk();
    cancel_diversion();
    if (current_call.overflowed)
        abandon(Ending::fault);
    const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
    const bool bad_access = is_bad_access(info);
    if (bad_access && address == registers.pc())
        registers.undo_call();
    current_call.signal = info.si_signo;
    current_call.code = info.si_code;
    current_call.address = address;
    current_call.has_address = names_address(info);
    current_call.overflowed =
        bad_access && Range{registers.sp() - page_size(), current_call.stack_floor}.contains(address);
    current_call.backtrace.record(registers.pc());
    if (current_call.overflowed && release_stack_reserve().contains(address) &&
        divert(return_from_system_library(registers.pc())))
        return;
    abandon(Ending::fault);
}

void on_signal(int signal, siginfo_t* info, void* context) {
    const int caller_errno = errno;
    Registers registers(context);
    if (watch_heap_probe(*info, registers))
        return;
    const bool from_outside = was_sent(*info) && info->si_pid != getpid();
    const bool is_stop = signal == stop_signal && !from_outside && is_nudge(*info);
    const bool is_step =
        is_guarded() && (finish_step(*info, context) || (signal == SIGTRAP && registers.is_at_diversion()));
    if (!is_guarded() || from_outside || (signal == stop_signal && !is_stop)) {
        if (!is_stop)
            pass_to_host(signal, info, context);
    } else if (!is_stop && !is_step) {
        on_fault(*info, registers);
    } else if (!current_call.overflowed) {
        seek_stop(registers, is_step);
    } else if (is_step || stop_is_forced()) {
        abandon(Ending::fault);
    }
    errno = caller_errno;
}

const char* name_of_fault(const Call& call) {
    switch (call.signal) {
    case SIGSEGV:
        return "segmentation fault";
    case SIGBUS:
        return "bus error";
    case SIGFPE:
        return call.code == FPE_INTDIV ? "integer division by zero or overflow" : "arithmetic error";
    case SIGILL:
        return "illegal instruction";
    case SIGABRT:
        return "abort() was called";
    case SIGPIPE:
        return "broken pipe";
    default:
        return "trap";
    }
}

std::string cause_of_fault(const Call& call) {
    if (call.overflowed)
        return "stack overflow";
    if (call.stated_cause[0] != '\0')
        return call.stated_cause;
    char where[40] = "";
    if (call.has_address)
        std::snprintf(where, sizeof where, " at address 0x%zx", call.address);
    return name_of_fault(call) + std::string(where);
}

} // namespace

Guard::Guard() {
    guarded_thread = pthread_self();
    borrowed = new BorrowedSignals(on_signal);
    if (!catcher)
        catcher = reinterpret_cast<decltype(catcher)>(dlsym(RTLD_DEFAULT, "livecpp_call_catching"));
    // The unwinder sets itself up on first use, which must not be in a signal handler.
    _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
    borrow_terminate();
    accept_stops(true);
}

Guard::~Guard() {
    accept_stops(false);
    return_terminate();
    delete borrowed;
}

Outcome Guard::call(Callback function, void* argument) const {
    Outcome outcome;
    const ExceptionState exceptions = exception_state();
    std::fenv_t floating_point;
    std::fegetenv(&floating_point);
    current_call = Call();
    current_call.function = function;
    current_call.argument = argument;
    current_call.outcome = &outcome;
    current_call.process = getpid();
    current_call.stack_floor = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    hold_stack_reserve();

    if (sigsetjmp(recovery, 1) == 0) {
        set_under_way(true);
        make_call(current_call, livecpp_enter);
        set_under_way(false);
        if (getpid() != current_call.process) // the submission forked, and this is the child
            _exit(0);
    } else {
        restore_exception_state(exceptions);
        std::fesetenv(&floating_point);
        if (may_hold_heap(current_call.backtrace))
            unlock_heap();
        abort_static_initialisers();
        unlock_streams();
    }

    forget_diversion();
    release_stack_reserve();
    outcome.ending = current_call.ending;
    if (outcome.ending == Ending::fault)
        outcome.cause = cause_of_fault(current_call);
    if (outcome.ending != Ending::done)
        outcome.frames = current_call.backtrace.frames();
    current_call.outcome = nullptr;
    return outcome;
}

bool is_guarded() {
    return __atomic_load_n(&call_is_under_way, __ATOMIC_SEQ_CST) &&
           pthread_equal(guarded_thread, pthread_self()) != 0 && current_call.process == getpid();
}

void nudge_guarded_thread() { send_nudge(guarded_thread); }

void call_catching(void (*body)(), void (*caught)(const char* type, const char* what)) {
    catcher ? catcher(body, caught) : body();
}

Backtrace& guard_backtrace() { return current_call.backtrace; }

void abandon_as_interrupted() { abandon(Ending::interrupted); }

void abandon_as_fault(void* caller, const char* cause, ...) {
    cancel_diversion();
    va_list values;
    va_start(values, cause);
    std::vsnprintf(current_call.stated_cause, sizeof current_call.stated_cause, cause, values);
    va_end(values);
    current_call.backtrace.record(reinterpret_cast<uintptr_t>(caller));
    abandon(Ending::fault);
}

// The search for a handler comes before any unwinding, so the stack still shows where the throw was.
LIVECPP_PERSONALITY(livecpp_enter_personality) {
    static_cast<void>(exception);
    if ((actions & _UA_SEARCH_PHASE) != 0 && is_guarded())
        current_call.backtrace.record(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
    return _URC_CONTINUE_UNWIND;
}

// The function throws instead of returning. Its frames unwind as usual, and the submission stops here.
LIVECPP_PERSONALITY(livecpp_diversion_personality) {
    if ((actions & _UA_SEARCH_PHASE) != 0)
        return _URC_HANDLER_FOUND;
    forget_diversion();
    _Unwind_DeleteException(exception);
    abandon_as_interrupted();
}

} // namespace detail
} // namespace livecpp
