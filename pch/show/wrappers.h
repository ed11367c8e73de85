// The forms of types that hold or stand for one other value.
//
// Most are recognised by their members, so that the prelude need not include their headers.
#pragma once

#include <functional>
#include <memory>
#include <tuple>

#include "printer.h"
#include "scalars.h"

namespace livecpp {
namespace values {

// Writes the address, then the value there if it can be read.
void write_pointee(Printer& printer, Erased pointee);

inline namespace own LIVECPP_PER_PLUGIN {

using std::get; // Makes `get<I>(variant)` a call, which then finds the one in <variant>.

struct SmartPointerForm {
    template <class T, class Deleter,
              class = If<std::is_pointer<typename std::unique_ptr<T, Deleter>::pointer>::value>>
    static void write(Printer& printer, const std::unique_ptr<T, Deleter>& pointer) {
        follow<T>(printer, pointer.get(), 0);
    }

    template <class T> static void write(Printer& printer, const std::shared_ptr<T>& pointer) {
        follow<T>(printer, pointer.get(), 0);
    }

    template <class T> static void write(Printer& printer, const std::weak_ptr<T>& pointer) {
        if (pointer.expired()) {
            values::write(printer, "expired");
        } else {
            write(printer, pointer.lock());
        }
    }

    // Not for void, an incomplete type or an array of unknown length.
    template <class T, class = If<std::is_object<T>::value>, std::size_t = sizeof(T)>
    static void follow(Printer& printer, T* pointer, int) {
        write_pointee(printer, Erased{pointer, &At<const T>::format});
    }
    template <class, class T> static void follow(Printer& printer, T* pointer, long) {
        PointerForm::write(printer, pointer);
    }
};

struct OptionalForm {
    template <class T>
    static auto write(Printer& printer, const T& optional)
        -> decltype(void(optional.has_value()), void(*optional), void(std::declval<T&>().reset())) {
        if (optional.has_value()) {
            auto&& value = *optional;
            values::format(printer, value);
        } else {
            values::write(printer, "nullopt");
        }
    }
};

struct ExpectedForm {
    template <class T, class = typename T::unexpected_type>
    static auto write(Printer& printer, const T& expected)
        -> decltype(void(expected.has_value()), void(expected.error())) {
        if (expected.has_value()) {
            write_value(printer, expected, 0);
        } else {
            auto&& error = expected.error();
            values::write(printer, "unexpected(");
            values::format(printer, error);
            values::write(printer, ")");
        }
    }

    template <class T>
    static auto write_value(Printer& printer, const T& expected, int)
        -> decltype(values::format(printer, *expected)) {
        values::format(printer, *expected);
    }
    template <class T> static void write_value(Printer& printer, const T&, long) {
        values::write(printer, "{}");
    }
};

// By index, since std::visit takes far longer to compile.
struct VariantForm {
    template <template <class...> class Variant, class... T>
    static auto write(Printer& printer, const Variant<T...>& variant)
        -> decltype(void(variant.valueless_by_exception()), void(get<0>(variant))) {
        write_held(printer, variant, typename CountTo<sizeof...(T)>::type());
    }

    template <class T, std::size_t I, std::size_t... Rest>
    static void write_held(Printer& printer, const T& variant, Indices<I, Rest...>) {
        if (variant.index() == I) {
            values::format(printer, get<I>(variant));
        } else {
            write_held(printer, variant, Indices<Rest...>());
        }
    }
    template <class T> static void write_held(Printer& printer, const T&, Indices<>) {
        values::write(printer, "valueless");
    }
};

struct ProxyForm {
    template <class T, class = If<std::is_object<T>::value>>
    static void write(Printer& printer, const std::reference_wrapper<T>& reference) {
        values::format(printer, reference.get());
    }

    // Loading a wider atomic would need libatomic.
    template <class T, class Value = decltype(std::declval<const T&>().load())>
    static auto write(Printer& printer, const T& atomic)
        -> If<sizeof(Value) <= sizeof(void*) && sizeof(Value) == alignof(T),
              decltype(void(atomic.is_lock_free()))> {
        const Value value = atomic.load();
        values::format(printer, value);
    }

    // An element of a vector<bool> or a bitset.
    template <class T, class = If<std::is_convertible<const T&, bool>::value>>
    static auto write(Printer& printer, const T& bit) -> decltype(void(std::declval<T&>().flip())) {
        write_number(printer, static_cast<bool>(bit));
    }
};

// The result of <=>.
struct OrderingForm {
    template <class T>
    static auto write(Printer& printer, const T& order)
        -> decltype(void(order == T::less), void(order == T::greater), void(order == T::equivalent)) {
        values::write(printer, order == T::less         ? "less"
                               : order == T::greater    ? "greater"
                               : order == T::equivalent ? "equivalent"
                                                        : "unordered");
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
