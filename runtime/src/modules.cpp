// Carries orders to the child and answers back, on a thread that starts with the first order.
#include "modules.h"

#include "channel.h"
#include "child.h"
#include "host_process.h"
#include "lasting.h"

#include <livecpp/livecpp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace livecpp {
namespace detail {
namespace {

const uint64_t modules_version = 1;
const int attempts_for_an_order = 3;

struct Courier {
    Mutex mutex;
    Condition changed;
    std::vector<Ticket*> tickets;
    std::vector<uint64_t> forgotten;
    uint64_t last_id = 0;
    /// -1 until the thread starts.
    int bell = -1;
};

Courier& courier() {
    static Courier& instance = []() -> Courier& {
        // A forked process has no such thread, and must wait neither for it nor for its lock.
        call_after_fork([] { new (&lasting<Courier>()) Courier(); });
        return lasting<Courier>();
    }();
    return instance;
}

Writer module_order(uint64_t id, uint64_t serial, const ModuleOrder& order) {
    Writer writer(Reply::module);
    writer.number(modules_version).number(id).number(serial).number(static_cast<uint64_t>(order.action));
    writer.number(process_id()).text(executable_path()).text(order.folder).text(order.name).text(order.text);
    writer.text(order.flags).number(order.joins_host ? 1 : 0).number(order.functions.size());
    for (const auto& function : order.functions)
        writer.text(function.first).text(function.second);
    return writer;
}

void drop_answer(Ticket& ticket) { std::remove(take_answer(ticket).file.c_str()); }

void give_answer(Ticket& ticket, ModuleAnswer answer) {
    drop_answer(ticket);
    ticket.answer = std::move(answer);
    ticket.has_answer = true;
    if (ticket.flag)
        LIVECPP_POKE(*ticket.flag, true);
    wake_module_waiters();
}

void deliver_answer(const std::string& message) {
    Reader reader(message);
    reader.number(); // its kind, which is always `finished`
    const uint64_t id = reader.number();
    const uint64_t serial = reader.number();
    ModuleAnswer answer;
    answer.messages = reader.text();
    answer.file = reader.text();
    answer.version = reader.text();
    for (size_t count = reader.count(); count > 0; --count)
        answer.symbols.push_back(reader.text());
    const Lock lock = lock_modules();
    for (Ticket* ticket : courier().tickets) {
        if (ticket->id == id && ticket->serial == serial)
            return give_answer(*ticket, std::move(answer));
    }
    std::remove(answer.file.c_str());
}

/// Returns whether there was any.
bool send_orders(Child& child) {
    const Lock lock = lock_modules();
    bool has_sent = false;
    for (Ticket* ticket : courier().tickets) {
        if (ticket->is_sent || ticket->attempts_left == 0)
            continue;
        child.send(module_order(ticket->id, ticket->serial, ticket->order));
        has_sent = ticket->is_sent = true;
    }
    for (const uint64_t id : courier().forgotten)
        child.send(module_order(id, 0, ModuleOrder{ModuleAction::forget, "", "", "", "", false, {}}));
    courier().forgotten.clear();
    return has_sent;
}

/// Another child takes the orders over, unless they have been the end of several. Returns whether one must.
bool note_that_child_ended(const std::string& messages) {
    const Lock lock = lock_modules();
    bool has_orders = false;
    for (Ticket* ticket : courier().tickets) {
        if (ticket->is_sent && --ticket->attempts_left == 0) {
            const std::string reason = messages.empty() ? "error: livecpp ended unexpectedly\n" : messages;
            give_answer(*ticket, ModuleAnswer{reason, "", "", {}});
        }
        ticket->is_sent = false;
        has_orders = has_orders || ticket->attempts_left > 0;
    }
    return has_orders;
}

void serve_one_child(Child& child, const std::string& program, int bell) {
    if (!send_orders(child) || !child.start_for_modules(program))
        return;
    for (std::string message;; send_orders(child)) {
        while (child.exchange(message))
            deliver_answer(message);
        if (!child.is_running())
            return;
        child.wait(bell);
        silence(bell);
    }
}

void* carry_orders(void* own_program) {
    const std::string& program = *static_cast<const std::string*>(own_program);
    const int bell = courier().bell;
    for (;;) {
        Child child;
        silence(bell);
        serve_one_child(child, program, bell);
        std::vector<Watched> watched = {{bell, false, false}};
        if (!note_that_child_ended(child.messages) && !wait_for_any(watched, -1))
            return nullptr;
    }
}

} // namespace

Lock lock_modules() { return Lock(courier().mutex); }

void wait_for_modules(Lock& lock) { courier().changed.wait(lock); }

void wake_module_waiters() { courier().changed.notify_all(); }

void place_order(Ticket& ticket) {
    Courier& all = courier();
    if (std::find(all.tickets.begin(), all.tickets.end(), &ticket) == all.tickets.end()) {
        all.tickets.push_back(&ticket);
        ticket.id = ++all.last_id;
    }
    drop_answer(ticket);
    ++ticket.serial;
    ticket.is_sent = false;
    ticket.attempts_left = attempts_for_an_order;
    if (all.bell < 0) {
        all.bell = new_bell();
        const char* program = std::getenv("LIVECPP_PROGRAM");
        start_thread("livecpp-modules", carry_orders,
                     new std::string(program && *program ? program : "livecpp"));
    }
    ring(all.bell);
}

ModuleAnswer take_answer(Ticket& ticket) {
    ModuleAnswer taken;
    std::swap(taken, ticket.answer);
    ticket.has_answer = false;
    return taken;
}

void withdraw_order(Ticket& ticket) {
    Courier& all = courier();
    const auto found = std::find(all.tickets.begin(), all.tickets.end(), &ticket);
    if (found == all.tickets.end())
        return;
    all.tickets.erase(found);
    drop_answer(ticket);
    if (ticket.order.action == ModuleAction::follow) {
        all.forgotten.push_back(ticket.id);
        ring(all.bell);
    }
}

} // namespace detail
} // namespace livecpp
