// The forms that users supply: `std::string livecpp_show(const T&)` and operator<<.
#pragma once

#include <ostream>
#include <string>

#include "printer.h"
#include "text.h"

// As a template argument, it makes argument-dependent lookup search the global namespace.
struct livecpp_global_namespace;

namespace livecpp {
namespace values {

// Calls `insert` with a fresh stream, and writes what that received.
void write_streamed(Printer& printer, const volatile void* value,
                    void (*insert)(std::ostream&, const volatile void* value));

// Passes for a T, and finds what was typed at the prompt for a type from another namespace.
template <class T, class = livecpp_global_namespace> struct Global {
    explicit Global(T& target) : value(target) {}
    Global(const Global&) = delete;
    operator T&() const volatile { return value; }

    T& value;
};

template <class Result>
using IfStreamed = If<std::is_same<Result, std::ostream&>::value || std::is_void<Result>::value>;

// The deleted rivals beat or tie with any overload that converts the value, so that a class with
// an `operator bool` is not printed as 1, nor an enum as its number. Only this namespace sees them.
namespace unconverted {

struct Converted {
    template <class T> Converted(const T&);
};
void livecpp_show(Converted) = delete;
void operator<<(std::ostream&, Converted) = delete;
template <class E, class = If<std::is_enum<E>::value>> void livecpp_show(const E&) = delete;
template <class E, class = If<std::is_enum<E>::value>> void operator<<(std::ostream&, const E&) = delete;

inline namespace own LIVECPP_PER_PLUGIN {

struct HookForm {
    template <class T>
    static auto write(Printer& printer, T& value) -> decltype(write_verbatim(printer, livecpp_show(value))) {
        write_verbatim(printer, livecpp_show(value));
    }
};

// `Stream` is `std::ostream&`, or passes for one.
template <class Stream> struct InsertionForm {
    template <class T, class = IfStreamed<decltype(std::declval<Stream>() << std::declval<T&>())>>
    static void write(Printer& printer, T& value) {
        write_streamed(printer, __builtin_addressof(value), &insert<T>);
    }

    template <class T> static void insert(std::ostream& stream, const volatile void* value) {
        Stream target{stream};
        target << *static_cast<T*>(const_cast<void*>(value));
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace unconverted

inline namespace own LIVECPP_PER_PLUGIN {

using unconverted::HookForm;
using StreamForm = unconverted::InsertionForm<std::ostream&>;
using GlobalStreamForm = unconverted::InsertionForm<Global<std::ostream>>;

// Passing for a T takes the one conversion allowed, so this needs no rival. A volatile rvalue that
// cannot be copied also keeps clear of the hook for a type that is made from anything, like std::any.
struct GlobalHookForm {
    template <class T>
    static auto write(Printer& printer, T& value)
        -> decltype(write_verbatim(printer, livecpp_show(std::declval<volatile Global<T>>()))) {
        volatile Global<T> global(value);
        write_verbatim(printer, livecpp_show(std::move(global)));
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
