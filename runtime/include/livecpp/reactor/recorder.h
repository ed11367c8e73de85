// Writes the C text of one Function, a line for each operation.
#ifndef LIVECPP_REACTOR_RECORDER_H
#define LIVECPP_REACTOR_RECORDER_H

#include "engine.h"
#include "sizes.h"

#include <atomic>
#include <cstdlib>
#include <memory>

namespace livecpp {
namespace reactor {
namespace detail {

/// tcc has no vectors, so each line is written twice. In the second dialect a vector is an array.
enum Dialect { with_vectors, with_arrays, dialect_count };

/// C, with `$a`, `$b` and `$c` for the operands. `$V` is the type, `$T` its lane's type, and `$W` the lane's
/// width less one. `$i` is the lane's number.
struct Pattern {
    /// For a scalar, and for each lane of a vector.
    const char* lane;
    /// For a whole vector, if C has a way to say it.
    const char* whole;
};

[[noreturn]] LIVECPP_RECORDS void die(const char* message) {
    std::fprintf(stderr, "livecpp::reactor: %s\n", message);
    std::abort();
}

class Recorder {
public:
    /// It is this thread's current one until it ends, or while no later one is recording.
    static std::shared_ptr<Recorder> start(Type result);
    static Recorder& current();
    /// Any thread may end it. Its own lets go of it later.
    void end();

    /// Keeps the first mistake, for when the routine is asked for.
    void refuse(const char* mistake);
    Value new_value(Type type);
    /// Declares a value in the current block, and leaves the line open for its initialiser.
    Value begin_value(Type type);
    /// A variable that the whole function sees. `rest` follows its name.
    Value declare(Type type, const char* rest);
    void begin_line();
    void write(const char* text);
    void write(const Value& value);
    void write(Type type);
    /// `lane` is -1 for whole operands.
    void expand(int dialect, const char* pattern, Type type, int lane, const Value* operands);
    void define(Type type);

    /// Returns the block that was the current one, for close_block().
    unsigned open_block();
    void close_block(unsigned outer);

    Type result = {};
    unsigned number = 0;
    std::atomic<bool> has_ended{false};
    bool has_return = false;
    unsigned block = 0;
    /// The innermost loop's block, or 0.
    unsigned loop = 0;
    std::string error;
    std::string types[dialect_count];
    std::string prototypes;
    std::string variables;
    std::string body[dialect_count];
    /// The bytes of the host's addresses. They stay out of the text, so that the cache serves the next run
    /// too.
    std::string addresses;
    /// The routines that this one calls.
    std::shared_ptr<void> callees;
    Sizes sizes;

private:
    static Recorder* latest();
    void check(const Value& value);

    uint64_t values = 0;
    size_t depth = 1;
    /// For each block so far, whether it is open.
    std::string is_open = "y";
    Recorder* earlier = nullptr;
    /// The thread's share. A fault at the prompt may abandon the stack that holds the Function.
    std::shared_ptr<Recorder> self;
};

LIVECPP_RECORDS std::shared_ptr<Recorder> Recorder::start(Type result) {
    const auto& engine = livecpp::detail::find_reactor_engine();
    auto* recorder = new Recorder();
    recorder->self.reset(recorder);
    recorder->result = result;
    recorder->number = engine.next_recording();
    recorder->earlier = latest();
    recorder->define(result);
    recorder->define(pointer_type);
    engine.recorder() = recorder;
    return recorder->self;
}

LIVECPP_RECORDS Recorder* Recorder::latest() {
    void*& slot = livecpp::detail::find_reactor_engine().recorder();
    while (slot && static_cast<Recorder*>(slot)->has_ended) {
        const std::shared_ptr<Recorder> ended = std::move(static_cast<Recorder*>(slot)->self);
        slot = ended->earlier;
    }
    return static_cast<Recorder*>(slot);
}

LIVECPP_RECORDS Recorder& Recorder::current() {
    Recorder* recorder = latest();
    if (!recorder)
        die("no Function is recording on this thread; declare one first, and ask for its routine last");
    return *recorder;
}

inline void Recorder::end() {
    has_ended = true;
    latest();
}

LIVECPP_RECORDS void Recorder::refuse(const char* mistake) {
    if (error.empty())
        error = mistake;
}

LIVECPP_RECORDS void Recorder::check(const Value& value) {
    if (value.recording == 0)
        return define(value.type);
    if (value.recording != number)
        refuse("it uses a variable or argument of another Function; pass that value as an argument");
    else if (is_open[value.block] != 'y')
        refuse("it uses an RValue or Reference outside the block that made it; keep the value in a variable");
}

// The second name of each type is for memory, which may be unaligned.
LIVECPP_RECORDS void Recorder::define(Type type) {
    std::string name = " ";
    append_type(name, type);
    if (type.kind == Kind::none || types[0].find(name + "_in_memory") != std::string::npos)
        return;
    if (type.lanes > 1)
        define(type.lane());
    for (int dialect = 0; dialect < dialect_count; ++dialect) {
        std::string& text = types[dialect].append("typedef ").append(c_type(type)).append(name);
        if (type.lanes > 1 && dialect == with_vectors)
            append_number(text, " __attribute__((vector_size(", static_cast<uint64_t>(type.bytes()));
        else if (type.lanes > 1)
            append_number(text, "[", type.lanes);
        text.append(type.lanes == 1 ? "" : dialect == with_vectors ? ")))" : "]");
        text.append("; typedef").append(name).append(name).append("_in_memory");
        text.append(dialect == with_vectors ? " __attribute__((aligned(1)));\n" : ";\n");
    }
}

inline Value Recorder::new_value(Type type) {
    define(type);
    return {type, 0, number, block, ++values};
}

LIVECPP_RECORDS Value Recorder::begin_value(Type type) {
    const Value value = new_value(type);
    begin_line();
    write(type);
    write(" ");
    write(value);
    write(" = ");
    return value;
}

LIVECPP_RECORDS Value Recorder::declare(Type type, const char* rest) {
    Value value = new_value(type);
    value.block = 0;
    append_type(variables.append("    "), type);
    append_value(variables.append(" "), value);
    variables.append(rest).append(";\n");
    return value;
}

LIVECPP_RECORDS void Recorder::begin_line() {
    for (std::string& text : body)
        text.append(4 * (depth < 20 ? depth : 20), ' ');
}

LIVECPP_RECORDS void Recorder::write(const char* text) {
    for (std::string& each : body)
        each.append(text);
}

LIVECPP_RECORDS void Recorder::write(const Value& value) {
    check(value);
    for (std::string& text : body)
        append_value(text, value);
}

LIVECPP_RECORDS void Recorder::write(Type type) {
    define(type);
    for (std::string& text : body)
        append_type(text, type);
}

LIVECPP_RECORDS void Recorder::expand(int dialect, const char* pattern, Type type, int lane,
                                      const Value* operands) {
    std::string& text = body[dialect];
    for (const char* at = pattern; *at; ++at) {
        if (*at != '$') {
            text.push_back(*at);
            continue;
        }
        ++at;
        if (*at == 'V' || *at == 'T') {
            append_type(text, *at == 'V' ? type : type.lane());
        } else if (*at == 'W' || *at == 'i') {
            append_number(text, "", static_cast<uint64_t>(*at == 'W' ? type.bits - 1 : lane < 0 ? 0 : lane));
        } else {
            const Value& operand = operands[*at - 'a'];
            check(operand);
            append_value(text, lane < 0 ? operand : lane_of(operand, lane));
        }
    }
}

LIVECPP_RECORDS unsigned Recorder::open_block() {
    const unsigned outer = block;
    sizes.forget();
    write("{\n");
    ++depth;
    block = static_cast<unsigned>(is_open.size());
    is_open.push_back('y');
    return outer;
}

LIVECPP_RECORDS void Recorder::close_block(unsigned outer) {
    sizes.forget();
    is_open[block] = 'n';
    block = outer;
    --depth;
    begin_line();
    write("}\n");
}

} // namespace detail
} // namespace reactor
} // namespace livecpp

#endif
