// What source that uses the host's private members, file statics and exposed locals relies on.
#pragma once
// g++ warns of a friend that is no template, which is the point here.
#pragma GCC system_header

#include "dialect.h"

namespace livecpp {
namespace detail {

template <class T> using Same = T;

template <class T> struct Holder {
    T value;
};

// `decltype(declared(pointer).value)` is the type that the member was declared with.
template <class T, class Class> Holder<T> declared(T Class::*);
template <class T> Holder<T> declared(T*);

#if LIVECPP_STANDARD >= 201402L
// No access is checked in an explicit instantiation of Opener, whose friend then yields the member to anyone.
template <unsigned long long Number> struct Key {
    friend constexpr auto livecpp_member(Key);
};
template <unsigned long long Number, class T, T Member> struct Opener {
    friend constexpr auto livecpp_member(Key<Number>) { return Member; }
};
#endif

// The address of an exposed local. Throws if its guard is gone.
void* exposed(const char* name, const char* type);

} // namespace detail
} // namespace livecpp
