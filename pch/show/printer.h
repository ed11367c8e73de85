// What every form of value builds on: the text being written, its limits, and `format`.
//
// Whatever is only declared in these headers is compiled once, into the support plugin.
// Their templates are private to each plugin: otherwise a later plugin would bind to an earlier one's
// instantiation, and miss a hook or an operator<< that was typed in between.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../dialect.h"

// clang reads every internal function back from the precompiled header at the end of a file, unless it
// is `static inline`. Classes are therefore hidden instead of internal, which saves 3 ms a line.
#define LIVECPP_PER_PLUGIN LIVECPP_HIDDEN

namespace livecpp {
namespace values {

class Printer;

void write(Printer& printer, const char* text);

// Whether the value has used up its room, so that nothing further should be visited.
bool is_full(const Printer& printer);

constexpr std::size_t unknown_count = static_cast<std::size_t>(-1);

// Writes the mark that stands for `count` things left out.
void write_cut(Printer& printer, std::size_t count);

// Writes `{ a, b, ... 7 more }` around the items that the caller writes.
class List {
public:
    List(Printer& printer, std::size_t count);

    // Call before each item. False means that the list is cut here.
    bool next();
    bool is_cut() const { return cut_; }
    void close();

private:
    Printer& printer_;
    std::size_t count_;
    std::size_t shown_;
    bool cut_;
};

// Writes any value. Defined in forms.h, once every form is known.
template <class T> static inline void format(Printer& printer, T& value);

// A value of any type, for code that is not a template.
struct Erased {
    const volatile void* address;
    void (*format)(Printer&, const volatile void* address);
};

inline namespace own LIVECPP_PER_PLUGIN {
template <class T> struct At {
    static void format(Printer& printer, const volatile void* address) {
        values::format(printer, *static_cast<T*>(const_cast<void*>(address)));
    }
};
} // namespace own LIVECPP_PER_PLUGIN

template <class T> static inline Erased erase(T& value) {
    return {static_cast<const volatile void*>(__builtin_addressof(value)), &At<T>::format};
}

// Hands the value's text to the prompt.
void report(Erased value);
void print(const char* label, Erased value);

template <bool Condition, class T = void> using If = typename std::enable_if<Condition, T>::type;

template <bool Condition, class Then, class Else>
using Choose = typename std::conditional<Condition, Then, Else>::type;
template <bool Value> using Bool = std::integral_constant<bool, Value>;

template <class T> struct IsNumber : Bool<std::is_arithmetic<T>::value || std::is_enum<T>::value> {};

// 0 to N - 1, which C++11 lacks.
template <std::size_t... I> struct Indices {};
#if defined(__clang__)
template <class, std::size_t... I> using IndicesOf = Indices<I...>;
template <std::size_t N> struct CountTo {
    using type = __make_integer_seq<IndicesOf, std::size_t, N>;
};
#else
template <std::size_t N> struct CountTo {
    using type = Indices<__integer_pack(N)...>;
};
#endif

} // namespace values
} // namespace livecpp
