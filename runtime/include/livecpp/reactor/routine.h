// A recording made into machine code, and the handle that calls it.
#ifndef LIVECPP_REACTOR_ROUTINE_H
#define LIVECPP_REACTOR_ROUTINE_H

#include "recorder.h"
#include "target.h"

namespace livecpp {
namespace reactor {

enum class Level {
    /// The host's compiler, for this processor.
    optimised,
    /// tcc, which compiles several times sooner and makes slow code.
    quick
};

/// Owns its machine code.
class Routine {
public:
    /// Ends the recording. `parameters` is their C text.
    Routine(detail::Recorder& recorder, const std::string& parameters, const char* name, Level level,
            const char* flags);
    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;
    ~Routine() { livecpp::detail::find_reactor_engine().unload(module); }

    /// Null if it failed.
    void* getEntry() const { return entry; }
    /// Why it failed, or nothing.
    const std::string& error() const { return why; }
    /// The C that was compiled.
    const std::string& source() const { return text; }

private:
    static std::string flags_for(const detail::Recorder& recorder, Level level);
    void write_source(const detail::Recorder& recorder, const std::string& head, int dialect);
    void load(const detail::Recorder& recorder, const std::string& symbol, const std::string& flags);

    void* module = nullptr;
    void* entry = nullptr;
    std::string why;
    std::string text;
    std::shared_ptr<void> callees;
};

LIVECPP_RECORDS Routine::Routine(detail::Recorder& recorder, const std::string& parameters, const char* name,
                                 Level level, const char* flags)
    : callees(recorder.callees) {
    recorder.end();
    if (recorder.block != 0)
        recorder.refuse(
            "C++ left an If, For, While or Do early; in one, write Return, Break or Continue with a capital");
    if (!recorder.has_return && recorder.result.kind != detail::Kind::none)
        recorder.refuse("it has a result, but no Return");

    std::string symbol = "reactor_";
    for (const char* at = name; *at && symbol.size() < 200; ++at) {
        const bool is_plain = (*at >= '0' && *at <= '9') || ((*at | 32) >= 'a' && (*at | 32) <= 'z');
        symbol.push_back(is_plain ? *at : '_');
    }
    const bool uses_tcc = level == Level::quick && detail::has_tcc;
    std::string head;
    detail::append_type(head, recorder.result);
    head.append(" ").append(symbol).append("(").append(parameters).append(")");
    write_source(recorder, head, uses_tcc ? detail::with_arrays : detail::with_vectors);

    std::string all = flags_for(recorder, level);
    why = recorder.error;
    if (why.empty())
        load(recorder, symbol, all.append(" ").append(flags));
    // Code that was written for getEntry() alone goes on to call a null pointer.
    if (!entry)
        std::fprintf(stderr, "livecpp::reactor: cannot make the routine `%s`: %s\n", name, why.c_str());
}

inline std::string Routine::flags_for(const detail::Recorder& recorder, Level level) {
    std::string flags = recorder.prototypes.empty() ? "" : "-lm ";
    if (level == Level::quick && detail::has_tcc) {
        // tcc converts between floats and ULong with a library of its own.
        const bool has_ulong = recorder.types[detail::with_arrays].find(" u64") != std::string::npos;
        return flags.append("--compiler tcc -w ").append(has_ulong ? "" : detail::link_flags);
    }
    flags.append(level == Level::quick ? "-O0" : detail::optimised_flags);
    for (const char* more : {detail::meaning_flags, detail::start_flags, detail::link_flags})
        flags.append(" ").append(more);
    return flags;
}

inline void Routine::write_source(const detail::Recorder& recorder, const std::string& head, int dialect) {
    text.append(recorder.types[dialect]).append(recorder.prototypes);
    if (!recorder.prototypes.empty())
        text.append(dialect == detail::with_vectors ? "#define EXACT(f) __builtin_##f\n"
                                                    : "#define EXACT(f) f\n");
    if (!recorder.addresses.empty()) {
        detail::append_number(text, "ptr livecpp_addresses[", recorder.addresses.size() / sizeof(void*));
        text.append("] = {0};\n");
    }
    text.append("\n").append(head).append(" {\n").append(recorder.variables).append(recorder.body[dialect]);
    text.append(recorder.result.kind == detail::Kind::none ? "}\n" : "    return 0;\n}\n");
}

inline void Routine::load(const detail::Recorder& recorder, const std::string& symbol,
                          const std::string& flags) {
    const auto& engine = livecpp::detail::find_reactor_engine();
    module = engine.compile(text.c_str(), flags.c_str());
    void* addresses = recorder.addresses.empty() ? nullptr : engine.find(module, "livecpp_addresses");
    if (addresses)
        std::memcpy(addresses, recorder.addresses.data(), recorder.addresses.size());
    if (addresses || recorder.addresses.empty())
        entry = engine.find(module, symbol.c_str());
    if (entry)
        return;
    why = engine.messages(module);
    why.erase(why.find_last_not_of('\n') + 1);
    if (why.empty())
        why = "the compiler did not export it; leave -fvisibility out of its flags";
}

/// A shared Routine that can be called. It is false if it is empty or the routine failed.
template <typename Signature> class RoutineT;
template <typename R, typename... A> class RoutineT<R(A...)> : public std::shared_ptr<Routine> {
public:
    using Entry = R (*)(A...);

    RoutineT() = default;
    explicit RoutineT(std::shared_ptr<Routine> routine) : std::shared_ptr<Routine>(std::move(routine)) {}

    Entry getEntry() const { return get() ? reinterpret_cast<Entry>(get()->getEntry()) : nullptr; }
    explicit operator bool() const { return getEntry() != nullptr; }

    R operator()(A... arguments) const {
        const Entry entry = getEntry();
        if (!entry)
            detail::die(get() ? "a routine that failed was called" : "an empty routine was called");
        return entry(arguments...);
    }
};

} // namespace reactor
} // namespace livecpp

#endif
