// Finds the names of an aggregate's fields: with clang, and with g++ from C++20 on.
#pragma once

#include "printer.h"
#include "shapes.h"

namespace livecpp {
namespace values {

struct FieldNames {
    struct Name {
        const char* start;
        std::size_t size;
    };
    Name names[max_fields];
    std::size_t count = 0;
};

#if defined(__clang__)

// Takes the calls that __builtin_dump_struct would make to printf.
void add_dumped_name(FieldNames* names, const char* format, ...);

template <std::size_t, class T> static inline void find_field_names(FieldNames& names, const T& aggregate) {
    __builtin_dump_struct(__builtin_addressof(aggregate), add_dumped_name, &names);
}

#elif __cpp_nontype_template_args >= 201911L && !defined(LIVECPP_BY_MSVC)

// `signature` spells a field's address as a template argument.
void add_spelled_name(FieldNames& names, const char* signature);

inline namespace own LIVECPP_PER_PLUGIN {

// Gives the fields of a T constant addresses, without constructing one.
template <class T> union Unborn {
    constexpr Unborn() : nothing() {}
    constexpr ~Unborn() {}
    char nothing;
    T aggregate;
};
template <class T> Unborn<T> unborn;

struct Addresses {
    const volatile void* of[max_fields] = {};
    std::size_t count = 0;
};

// A bit-field arrives as a copy and a reference has to be read, so neither is constant.
template <class T>
constexpr If<!std::is_volatile<T>::value || !IsNumber<T>::value, Addresses&> operator,(Addresses& addresses,
                                                                                       const T& field) {
    addresses.of[addresses.count++] = __builtin_addressof(field);
    return addresses;
}

template <class T, std::size_t Count> constexpr Addresses addresses() {
    Addresses found;
    Shape<Count>::visit(unborn<T>.aggregate, found);
    return found;
}

template <const volatile void* Field> const char* spell() { return __PRETTY_FUNCTION__; }

template <class T, std::size_t... I>
auto spell_all(FieldNames& names, Indices<I...>, int)
    -> decltype((void(spell<addresses<T, sizeof...(I)>().of[I]>()), ...)) {
    (add_spelled_name(names, spell<addresses<T, sizeof...(I)>().of[I]>()), ...);
}
template <class T, class Fields> void spell_all(FieldNames&, Fields, long) {}

} // namespace own LIVECPP_PER_PLUGIN

template <std::size_t Count, class T> static inline void find_field_names(FieldNames& names, const T&) {
    values::spell_all<T>(names, typename CountTo<Count>::type(), 0);
}

#else

template <std::size_t, class T> static inline void find_field_names(FieldNames&, const T&) {}

#endif

} // namespace values
} // namespace livecpp
