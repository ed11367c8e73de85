// Answers the prompt's requests, and keeps it informed while a job waits or is being stopped.
#include "requests.h"

#include "destructors.h"
#include "exposed.h"
#include "interrupt.h"
#include "lasting.h"
#include "loader.h"

#include <algorithm>

namespace livecpp {
namespace detail {
namespace {

const int waiting_notice_ms = 1000;
const int interrupt_notice_ms = 300;
const int interrupt_retry_ms = 10;

/// The session, as the last prompt recorded it for the next one.
struct Stash {
    std::string bytes;
};

Writer list_modules() {
    std::vector<Module> modules = loaded_modules();
    const auto is_plugin = [](const Module& module) { return plugin_at(module.base) != nullptr; };
    modules.erase(std::remove_if(modules.begin(), modules.end(), is_plugin), modules.end());
    Writer answer(Reply::answer);
    answer.number(modules.size());
    for (const Module& module : modules)
        answer.text(module.path).number(module.base);
    return answer;
}

} // namespace

bool Prompt::serve(Request request, Reader& reader) {
    switch (request) {
    case Request::missing:
        return find_missing(reader);
    case Request::run:
    case Request::open_library:
    case Request::retract:
    case Request::install:
        return start_job(request, reader);
    case Request::interrupt:
        interrupt(reader.number() != 0);
        return reader.well_formed();
    case Request::resume:
        if (phase != Phase::idle || !reader.well_formed())
            return false;
        // Answered first, since main may return at once.
        Writer(Reply::answer).number(host_is_paused() ? 1 : 0).send(socket);
        resume_host();
        return true;
    case Request::stash: {
        std::string bytes = reader.text();
        if (reader.well_formed())
            lasting<Stash>().bytes.swap(bytes);
        return reader.well_formed();
    }
    case Request::stashed:
        Writer(Reply::answer).text(lasting<Stash>().bytes).send(socket);
        return reader.well_formed();
    case Request::exposed:
        list_exposed().send(socket);
        return reader.well_formed();
    case Request::modules:
        list_modules().send(socket);
        return reader.well_formed();
    case Request::reserve:
        reserve_pages(reader).send(socket);
        return reader.well_formed();
    case Request::join:
    case Request::quit:
    case Request::finished:
        break;
    }
    return false;
}

Prompt::~Prompt() {
    close_descriptor(sender.output.out);
    close_descriptor(sender.output.error);
}

bool Prompt::find_missing(Reader& reader) const {
    Writer answer(Reply::answer);
    for (size_t left = reader.count(); left > 0; --left) {
        uintptr_t address = 0;
        answer.number(find_export(reader.text(), address) ? 1 : 0);
        answer.number(address);
    }
    if (reader.well_formed())
        answer.send(socket);
    return reader.well_formed();
}

bool Prompt::start_job(Request request, Reader& reader) {
    Job job = read_job(request, reader);
    if (phase != Phase::idle || !reader.well_formed())
        return false;
    if (request == Request::retract && !has_destructors(job.retraction)) {
        // No code will run, so a host that has stopped polling need not be waited for.
        describe(perform(job)).send(socket);
        return true;
    }
    queue_job(std::move(job), sender);
    enter(sender.console ? Phase::quiet : Phase::queued);
    return true;
}

void Prompt::interrupt(bool force) {
    if (phase == Phase::idle || withdraw_job())
        return;
    request_stop(force);
    repeat_stop();
    if (phase != Phase::stopping_slowly)
        enter(Phase::stopping);
}

bool Prompt::follow_job() {
    Outcome outcome;
    const auto elapsed = std::chrono::steady_clock::now() - phase_start;
    if (take_outcome(outcome)) {
        describe(outcome).send(socket);
        enter(Phase::idle);
    } else if (phase == Phase::queued && elapsed >= std::chrono::milliseconds(waiting_notice_ms)) {
        if (job_is_queued())
            Writer(Reply::waiting).send(socket);
        enter(Phase::quiet);
    } else if (phase == Phase::stopping || phase == Phase::stopping_slowly) {
        repeat_stop();
        if (phase == Phase::stopping && elapsed >= std::chrono::milliseconds(interrupt_notice_ms)) {
            Writer(Reply::interrupt_pending).send(socket);
            enter(Phase::stopping_slowly);
        }
    }
    return socket >= 0 || phase != Phase::idle;
}

int Prompt::patience_ms() const {
    if (phase == Phase::idle || phase == Phase::quiet)
        return -1;
    return phase == Phase::queued ? waiting_notice_ms : interrupt_retry_ms;
}

void Prompt::leave() {
    socket = -1;
    interrupt(false);
}

void Prompt::enter(Phase next) {
    phase = next;
    phase_start = std::chrono::steady_clock::now();
}

} // namespace detail
} // namespace livecpp
