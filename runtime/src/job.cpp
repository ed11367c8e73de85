// Runs a plugin, opens a library, installs code or retracts plugins, and reads and writes their messages.
#include "job.h"

#include "guard.h"
#include "interrupt.h"
#include "lasting.h"
#include "loader.h"
#include "patch.h"

#include <livecpp/livecpp.h>

#include <algorithm>
#include <iterator>

namespace livecpp {
namespace detail {
namespace {

const size_t text_size_limit = message_size_limit / 4;

struct ReportedValue {
    bool present = false;
    std::string text;
};

Place read_place(Reader& reader) { return Place{reader.number(), reader.number()}; }

/// The host's own code counts too, since prepare_redirect checks for the room that it needs.
bool may_be_code(Place place) { return place.plugin == no_plugin ? is_mapped(place.offset) : is_code(place); }

/// Changes nothing unless every place is sound.
bool rewire(const Job& job) {
    for (const Binding& binding : job.bindings)
        if (!is_writable(binding.slot, sizeof(uintptr_t)) || address_of(binding.value) == 0)
            return false;
    for (const Redirect& redirect : job.redirects)
        if (!may_be_code(redirect.function) || !prepare_redirect(address_of(redirect.function)) ||
            (redirect.has_body && !may_be_code(redirect.body)))
            return false;
    for (const Binding& binding : job.bindings)
        if (!bind_slot(address_of(binding.slot), address_of(binding.value)))
            return false;
    for (const Redirect& redirect : job.redirects)
        set_redirect(address_of(redirect.function), redirect.has_body ? address_of(redirect.body) : 0);
    return true;
}

Outcome cannot_rewire() {
    return Outcome(Ending::not_loaded, "a function to redefine or a slot to bind could not be patched");
}

Outcome call_initialisers(const Job& job) {
    const Guard guard;
    Outcome outcome;
    for (const Place initialiser : job.initialisers) {
        if (stop_is_requested())
            return Outcome(Ending::interrupted);
        Outcome step = guard.call(reinterpret_cast<Callback>(address_of(initialiser)), nullptr);
        if (step.ending != Ending::done)
            return step;
        outcome.took += step.took;
    }
    return outcome;
}

Outcome run_plugin(const Job& job) {
    std::string error;
    if (!load_plugin(job.plugin, job.path, error))
        return Outcome(Ending::not_loaded, error);
    if (!std::all_of(job.initialisers.begin(), job.initialisers.end(), is_code))
        return Outcome(Ending::not_loaded, "the initialisers lie outside " + job.path);
    if (!rewire(job))
        return cannot_rewire();

    ReportedValue& value = lasting<ReportedValue>();
    value.present = false;
    Outcome outcome = call_initialisers(job);
    if (outcome.ending == Ending::done) {
        outcome.has_text = value.present;
        outcome.text.swap(value.text);
    }
    return outcome;
}

/// New variables are initialised before any thread can reach the code that uses them.
Outcome install(const Job& job) {
    count_install();
    const auto is_installed = [](Place place) { return is_in_image(place.offset); };
    if (!std::all_of(job.images.begin(), job.images.end(), place_image) ||
        !std::all_of(job.initialisers.begin(), job.initialisers.end(), is_installed))
        return Outcome(Ending::not_loaded, "the host could not make the new code executable");
    Outcome outcome = job.initialisers.empty() ? Outcome() : call_initialisers(job);
    if (outcome.ending != Ending::done)
        return outcome;
    outcome.has_text = true;
    outcome.text = find_calls_under_way(job.functions);
    return rewire(job) ? outcome : cannot_rewire();
}

// Not guarded: leaving a library's initialiser by a jump would keep the loader locked for good.
Outcome load_library(const Job& job) {
    std::string error;
    return open_library(job.path, error) ? Outcome() : Outcome(Ending::not_loaded, error);
}

/// The outcome is the first failure.
Outcome retract(const Job& job) {
    Outcome first;
    if (has_destructors(job.retraction)) {
        const Guard guard;
        for (Destructor destructor = {}; take_destructor(job.retraction, destructor);) {
            Outcome outcome = guard.call(destructor.function, destructor.object);
            if (outcome.ending == Ending::interrupted)
                forget_stop();
            if (first.ending == Ending::done)
                first = std::move(outcome);
        }
    }
    // A plugin that was withdrawn or failed to load has nothing to put back.
    Job rest;
    std::copy_if(job.redirects.begin(), job.redirects.end(), std::back_inserter(rest.redirects),
                 [](const Redirect& redirect) { return address_of(redirect.function) != 0; });
    return rewire(rest) ? first : cannot_rewire();
}

void describe_frame(Writer& writer, uintptr_t address) {
    const Module module = module_at(address);
    const Plugin* plugin = plugin_at(address);
    writer.text(module.path).number(address - module.base);
    writer.number(plugin ? 1 : 0).number(plugin ? plugin->id : 0);
}

} // namespace

Outcome perform(const Job& job) {
    if (job.kind == Request::run)
        return run_plugin(job);
    if (job.kind == Request::install)
        return install(job);
    return job.kind == Request::retract ? retract(job) : load_library(job);
}

Job read_job(Request kind, Reader& reader) {
    Job job;
    job.kind = kind;
    if (kind == Request::retract) {
        for (size_t left = reader.count(); left > 0; --left)
            job.retraction.plugins.insert(reader.number());
        for (size_t left = reader.count(); left > 0; --left) {
            const uintptr_t start = address_of(read_place(reader));
            const uint64_t size = reader.number();
            job.retraction.keep.push_back({start, start == 0 ? 0 : start + size});
        }
    } else if (kind == Request::install) {
        for (size_t left = reader.count(); left > 0; --left)
            job.images.push_back(read_image(reader));
        for (size_t left = reader.count(); left > 0; --left)
            job.initialisers.push_back({no_plugin, reader.number()});
        for (size_t left = reader.count(); left > 0; --left)
            job.functions.push_back({reader.number(), reader.number()});
    } else {
        job.path = reader.text();
    }
    if (kind == Request::run) {
        job.plugin = reader.number();
        for (size_t left = reader.count(); left > 0; --left)
            job.initialisers.push_back({job.plugin, reader.number()});
        for (size_t left = reader.count(); left > 0; --left)
            job.bindings.push_back({read_place(reader), read_place(reader)});
    }
    if (kind != Request::open_library)
        for (size_t left = reader.count(); left > 0; --left)
            job.redirects.push_back({read_place(reader), reader.number() != 0, read_place(reader)});
    return job;
}

Writer describe(const Outcome& outcome) {
    Writer writer(Reply::outcome);
    writer.number(static_cast<uint64_t>(outcome.ending)).text(outcome.cause);
    writer.number(outcome.has_text ? 1 : 0).text(outcome.text.substr(0, text_size_limit));
    writer.number(static_cast<uint64_t>(outcome.took.count())).number(outcome.frames.size());
    for (const uintptr_t address : outcome.frames)
        describe_frame(writer, address);
    return writer;
}

extern "C" LIVECPP_EXPORT void livecpp_report_value(const char* text, size_t size) {
    if (!is_guarded())
        return;
    lasting<ReportedValue>().text.assign(text, size);
    lasting<ReportedValue>().present = true;
}

} // namespace detail
} // namespace livecpp
