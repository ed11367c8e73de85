// Branches, loops and Return. C++ runs each block once, while a guard brackets it in the text.
#ifndef LIVECPP_REACTOR_CONTROL_H
#define LIVECPP_REACTOR_CONTROL_H

#include "pointers.h"

#define If(...)                                                                                              \
    for (::livecpp::reactor::detail::Branch livecpp_branch(::livecpp::reactor::detail::truth(__VA_ARGS__));  \
         livecpp_branch.is_recording(); livecpp_branch.next())                                               \
        if (livecpp_branch.is_first())
#define Else                                                                                                 \
    else if (livecpp_branch.begin_else()) {                                                                  \
    }                                                                                                        \
    else

#define For(start, condition, step)                                                                          \
    for (::livecpp::reactor::detail::Loop livecpp_loop; livecpp_loop.once();)                                \
        for (start;                                                                                          \
             livecpp_loop.begin() && livecpp_loop.go_on_if(::livecpp::reactor::detail::truth(condition));    \
             livecpp_loop.end_body(), static_cast<void>(step), livecpp_loop.end())
#define While(...) For(, (__VA_ARGS__), 0)
#define Do                                                                                                   \
    for (::livecpp::reactor::detail::Loop livecpp_loop; livecpp_loop.begin() && livecpp_loop.begin_body();) {
#define Until(...)                                                                                           \
    livecpp_loop.end_body();                                                                                 \
    livecpp_loop.end_if(::livecpp::reactor::detail::truth(__VA_ARGS__));                                     \
    }

#define Break ::livecpp::reactor::detail::jump("goto after")
#define Continue ::livecpp::reactor::detail::jump("goto next")

namespace livecpp {
namespace reactor {
namespace detail {

LIVECPP_RECORDS void write_line(const char* before, const Value* value, const char* after) {
    Recorder& recorder = Recorder::current();
    recorder.begin_line();
    recorder.write(before);
    if (value)
        recorder.write(*value);
    recorder.write(after);
}

LIVECPP_RECORDS void write_label(const char* before, unsigned loop, const char* after) {
    std::string label;
    append_number(label, before, loop);
    write_line(label.c_str(), nullptr, after);
}

/// What the guards share. One that C++ leaves early leaves its block open, and Function reports that.
class Guard {
public:
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

protected:
    Guard() : recording(Recorder::current().number) {}
    ~Guard() = default;

    LIVECPP_RECORDS Recorder& recorder() const {
        Recorder& current = Recorder::current();
        if (current.number != recording)
            die("a Function began or ended inside a block of If, For, While or Do; keep it wholly in or out");
        return current;
    }

private:
    unsigned recording;
};

class Branch : Guard {
public:
    explicit Branch(const Value& condition) {
        write_line("if (", &condition, ") ");
        outer = recorder().open_block();
    }

    bool is_recording() const { return pass < 2; }
    bool is_first() const { return pass == 0; }

    LIVECPP_RECORDS bool begin_else() {
        write_line("else ", nullptr, "");
        recorder().open_block();
        has_else = true;
        return false;
    }

    LIVECPP_RECORDS void next() {
        if (pass++ == 0 || has_else)
            recorder().close_block(outer);
        else if (recorder().body[0].size() != length)
            recorder().refuse("`else` follows an If; write Else, or put the If in braces");
        length = recorder().body[0].size();
    }

private:
    unsigned outer = 0;
    int pass = 0;
    bool has_else = false;
    size_t length = 0;
};

class Loop : Guard {
public:
    Loop() = default;

    bool once() { return passes++ == 0; }

    /// False the second time.
    LIVECPP_RECORDS bool begin() {
        if (own != 0)
            return false;
        write_line("for (;;) ", nullptr, "");
        outer = recorder().open_block();
        own = recorder().block;
        outer_loop = recorder().loop;
        recorder().loop = own;
        return true;
    }

    bool go_on_if(const Value& condition) {
        write_line("if (!", &condition, ") break;\n");
        return begin_body();
    }

    LIVECPP_RECORDS bool begin_body() {
        recorder().begin_line();
        recorder().open_block();
        return true;
    }

    LIVECPP_RECORDS void end_body() {
        recorder().close_block(own);
        write_label("next", own, ":;\n");
    }

    void end_if(const Value& condition) {
        write_line("if (", &condition, ") break;\n");
        end();
    }

    LIVECPP_RECORDS void end() {
        recorder().close_block(outer);
        recorder().loop = outer_loop;
        write_label("after", own, ":;\n");
    }

private:
    unsigned own = 0;
    unsigned outer = 0;
    unsigned outer_loop = 0;
    int passes = 0;
};

/// Lets `Break;` be written `Break();` too.
struct Jumped {
    void operator()() const {}
};

LIVECPP_RECORDS Jumped jump(const char* to) {
    Recorder& recorder = Recorder::current();
    if (recorder.loop == 0)
        recorder.refuse("Break or Continue is outside For, While and Do");
    write_label(to, recorder.loop, ";\n");
    return {};
}

LIVECPP_RECORDS void give_back(Type type, const Value* value) {
    Recorder& recorder = Recorder::current();
    const Type result = recorder.result;
    if (!result.takes(type)) {
        std::string mistake = "Return is given ";
        append_type(mistake, type);
        append_type(mistake.append(", but the Function's result is "), result);
        recorder.refuse(mistake.append("; cast the value, or change the signature").c_str());
    }
    recorder.has_return = true;
    write_line("return ", value, ";\n");
}

inline void give_back(const Value& value) { give_back(value.type, &value); }

/// The type for a constant that is returned: the result's, if it is a number.
inline Type result_or(Type other) {
    const Type result = Recorder::current().result;
    return result.is_number() || result == bool_type ? result : other;
}

} // namespace detail

inline void Return() { detail::give_back(Void::type(), nullptr); }
inline void Return(decltype(nullptr)) { detail::give_back(detail::constant(detail::pointer_type, 0)); }
template <typename X, typename = detail::Of<X>> void Return(const X& x) { detail::give_back(x.value()); }
template <typename X, detail::When<detail::is_whole<X>()> = 0> void Return(X x) {
    detail::give_back(detail::whole_constant(detail::result_or(detail::long_type), x));
}
template <typename X, detail::When<std::is_floating_point<X>::value> = 0> void Return(X x) {
    const detail::Type result = detail::Recorder::current().result;
    const detail::Type type = result.kind == detail::Kind::real ? result : detail::type_of<Double>();
    detail::give_back(detail::real_constant(type, static_cast<double>(x)));
}

/// Both choices are computed. A vector's comparison chooses each lane.
template <typename C, typename A, typename B, typename T = detail::Common<A, B>,
          typename = decltype(detail::truth(std::declval<C>()))>
RValue<T> IfThenElse(const C& condition, const A& a, const B& b) {
    const detail::Value values[] = {detail::truth(condition), detail::value_as<T>(a), detail::value_as<T>(b)};
    return RValue<T>(detail::choose(values[0], values[1], values[2]));
}
template <
    typename C, typename A, typename B, typename T = detail::Common<A, B>,
    detail::When<std::is_same<detail::Of<C>, detail::Mask<T>>::value && (detail::type_of<T>().lanes > 1)> = 0>
RValue<T> IfThenElse(const C& mask, const A& a, const B& b) {
    const detail::Value values[] = {(mask != 0).value(), detail::value_as<T>(a), detail::value_as<T>(b)};
    return RValue<T>(detail::choose(values[0], values[1], values[2]));
}

} // namespace reactor
} // namespace livecpp

#endif
