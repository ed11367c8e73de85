// livecpp::Console: gives orders to a child process, and runs the jobs that the child sends back.
#include "child.h"
#include "dispatch.h"
#include "guard.h"

#include <livecpp/livecpp.h>

#include <deque>

namespace livecpp {
namespace detail {
namespace {

const int tool_failure = 2;
const size_t code_size_limit = message_size_limit / 2;

class OutputFile {
public:
    explicit OutputFile(bool wanted) : file(wanted ? open_output_file() : -1) {}
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile() { close_descriptor(file); }

    OutputPipes pipes() const { return {file, file}; }
    std::string text() const { return read_output_file(file); }

private:
    int file;
};

} // namespace
} // namespace detail

class LIVECPP_HIDDEN_CLASS Console::State {
public:
    using Order = detail::Reply;

    explicit State(std::string livecpp) : program(std::move(livecpp)) {}

    bool submit(const std::string& code, Mode mode) {
        if (is_compiling())
            return false;
        can_load = false;
        has_status = false;
        if (code.size() > detail::code_size_limit) {
            child.messages += "error: the submission is too large\n";
            note_compiled(1);
        } else if (child.is_running() || child.start(program)) {
            child.send(detail::Writer(Order::compile).number(static_cast<uint64_t>(mode)).text(code));
            unanswered.push_back(Order::compile);
            advance();
        } else {
            note_compiled(detail::tool_failure);
        }
        return true;
    }

    bool is_compiling() {
        advance();
        return !unanswered.empty() && unanswered.back() == Order::compile;
    }

    bool take_status(int& taken) {
        advance();
        if (!has_status)
            return false;
        has_status = false;
        taken = status;
        return true;
    }

    /// Runs the order's jobs on this thread. After one that fails it returns at once, since the report
    /// can take a while.
    Result perform(Order order, bool capture_output) {
        if (const char* reason = reason_to_refuse(order)) {
            child.messages += std::string("error: ") + reason + "\n";
            return Result();
        }
        if (!child.is_running()) // nothing to clean up
            return Result{true, "", ""};
        can_load = false;
        child.send(detail::Writer(order));
        unanswered.push_back(order);
        const detail::OutputFile output(capture_output);
        const detail::OutputPipes pipes = output.pipes();
        for (;; child.wait(detail::console_bell())) {
            // A job that fails while an earlier order is unanswered belongs to that one.
            const bool has_failed = advance(&pipes) && unanswered.size() == 1;
            if (has_failed || unanswered.empty())
                break;
        }
        const bool ok = unanswered.empty() && answer.ok;
        return Result{ok, output.text(), ok ? answer.value : ""};
    }

    /// Does all that needs no waiting. True if a job failed. By default its output becomes a message.
    bool advance(const detail::OutputPipes* output = nullptr) {
        for (std::string message; child.exchange(message) && !unanswered.empty();) {
            detail::Reader reader(message);
            reader.number(); // its kind, which is always `finished`
            const auto code = static_cast<int>(reader.number());
            note_answer(code, reader.text());
        }
        if (!child.is_running()) {
            can_load = false;
            if (!unanswered.empty() && child.messages.empty())
                child.messages = "error: livecpp has ended; the next submission starts it again\n";
            while (!unanswered.empty())
                note_answer(detail::tool_failure, "");
        }
        return !unanswered.empty() && detail::run_console_job(&child, output) != detail::Ending::done;
    }

    detail::Child child;

private:
    const char* reason_to_refuse(Order order) {
        if (detail::is_guarded())
            return "a submission cannot load or clean up";
        if (is_compiling())
            return "the last submission is still compiling";
        return order == Order::load && !can_load ? "there is nothing compiled to load" : nullptr;
    }

    void note_answer(int code, std::string value) {
        if (unanswered.front() == Order::compile)
            note_compiled(code);
        unanswered.pop_front();
        answer = Result{code == 0, "", std::move(value)};
    }

    void note_compiled(int code) {
        status = code;
        has_status = true;
        can_load = code == 0;
    }

    std::string program;
    std::deque<Order> unanswered;
    Result answer = {};
    int status = 0;
    bool has_status = false;
    bool can_load = false;
};

Console::Console(const std::string& program) : state(new State(program)) {}

Console::~Console() { delete state; }

bool Console::submit(const std::string& code, Mode mode) { return state->submit(code, mode); }

bool Console::is_compiling() { return state->is_compiling(); }

std::string Console::new_compiler_output() {
    state->advance();
    std::string messages;
    messages.swap(state->child.messages);
    return messages;
}

bool Console::try_get_exit_status(int& status) { return state->take_status(status); }

Console::Result Console::load(bool capture_output) {
    return state->perform(State::Order::load, capture_output);
}

Console::Result Console::clean_up(bool capture_output) {
    return state->perform(State::Order::clean_up, capture_output);
}

void Console::interrupt() { state->child.interrupt(); }

} // namespace livecpp
