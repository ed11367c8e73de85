// Pointers, their arithmetic, and local arrays.
#ifndef LIVECPP_REACTOR_POINTERS_H
#define LIVECPP_REACTOR_POINTERS_H

#include "operators.h"

#include <cstddef>

#define OFFSET(structure, member) static_cast<int>(offsetof(structure, member))

namespace livecpp {
namespace reactor {

/// It may be unaligned, and may alias any other.
template <typename T> class Pointer : public detail::Indexed<Pointer<T>, Pointer<T>> {
public:
    using Recorded = Pointer;
    static constexpr detail::Type type() { return detail::pointer_type; }

    Pointer() : Pointer(nullptr) {}
    Pointer(const Pointer& other) : place(detail::variable(other.value())) {}
    /// The second argument is an alignment, which makes no difference.
    template <typename X, detail::When<detail::Source<Pointer, X>::value> = 0>
    Pointer(const X& x, int = 1) : place(detail::variable(detail::Source<Pointer, X>::get(x))) {}

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    Pointer& operator=(const Pointer& other) { return operator= <Pointer>(other); }
    template <typename X, detail::When<detail::Source<Pointer, X>::value> = 0>
    Pointer& operator=(const X& x) {
        detail::assign(place, detail::Source<Pointer, X>::get(x));
        return *this;
    }

    RValue<Pointer<Pointer>> operator&() { return RValue<Pointer<Pointer>>(detail::address_of(place)); }
    detail::Value value() const { return place; }

private:
    detail::Value place;
};

namespace detail {

template <typename X> using Target = typename Traits<Of<X>>::Target;

constexpr int64_t array_size_limit = 256 << 10;

LIVECPP_RECORDS Value array(Type type, int64_t count) {
    Recorder& recorder = Recorder::current();
    if (count < 1 || count > array_size_limit / type.bytes())
        recorder.refuse("an Array must have an element, and at most 256 KiB; pass a Pointer to more memory");
    std::string size;
    append_number(size, "[", static_cast<uint64_t>(count));
    return recorder.declare(type, size.append("] = {0}").c_str());
}

} // namespace detail

template <typename X, typename T = detail::Target<X>> Reference<T> operator*(const X& pointer) {
    static_assert(detail::type_of<T>().bytes() > 0, "a Pointer<Void> has no target; convert it first");
    return Reference<T>(detail::copy(pointer.value()));
}

template <typename X, typename N, typename T = detail::Target<X>,
          typename = decltype(detail::distance(std::declval<N>()))>
RValue<Pointer<T>> operator+(const X& pointer, const N& count) {
    const detail::Value address = pointer.value();
    return RValue<Pointer<T>>(detail::advance<T>(address, detail::distance(count)));
}

template <typename X, typename N, typename T = detail::Target<X>,
          typename = decltype(detail::distance(std::declval<N>()))>
RValue<Pointer<T>> operator-(const X& pointer, const N& count) {
    const detail::Value address = pointer.value();
    return RValue<Pointer<T>>(detail::advance<T>(address, detail::distance(count), -1));
}

template <typename A, typename B, detail::WhenSame<detail::Target<A>, detail::Target<B>> = 0>
RValue<Long> operator-(const A& a, const B& b) {
    const RValue<Long> first = As<Long>(a);
    return (first - As<Long>(b)) / detail::type_of<detail::Target<A>>().bytes();
}

/// An address in the host.
inline RValue<Pointer<Byte>> ConstantPointer(const void* address) {
    return RValue<Pointer<Byte>>(detail::bind(address));
}

/// Lives on the routine's stack, and is zero when the routine starts.
template <typename T, int Count = 1> class Array {
public:
    explicit Array(int64_t count = Count) : place(detail::array(detail::type_of<T>(), count)) {}
    Array(const Array&) = delete;
    Array& operator=(const Array&) = delete;

    RValue<Pointer<T>> operator&() const { return RValue<Pointer<T>>(detail::address_of(place)); }
    template <typename X> Reference<T> operator[](const X& index) const { return (&*this)[index]; }

private:
    detail::Value place;
};

} // namespace reactor
} // namespace livecpp

#endif
