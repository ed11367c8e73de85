// The two things about an aggregate that have to be spelled out for each number of fields:
// initialising them with `{}`, and binding them to names.
#pragma once
// Before C++17 both compilers accept structured bindings, with a warning that this silences.
#pragma GCC system_header

#include "printer.h"

namespace livecpp {
namespace values {
inline namespace own LIVECPP_PER_PLUGIN {

// One fewer than there are shapes, because the last one shows that a struct has no more.
constexpr std::size_t max_fields = 24;

template <class... T> struct Types {
    template <class First> using Prepend = Types<First, T...>;
};

// `initialise` is callable if `T{Before..., N times {}, After...}` is valid.
// `visit` evaluates `visitor, field, field, ...`, and does not compile unless T has N fields.
template <std::size_t N> struct Shape;

#if LIVECPP_STANDARD >= 201402L
#define LIVECPP_CONSTEXPR constexpr
#else
#define LIVECPP_CONSTEXPR
#endif

// MSVC has no structured bindings before C++17.
#if defined(LIVECPP_BY_MSVC) && LIVECPP_STANDARD < 201703L
constexpr bool can_bind = false;
#define LIVECPP_VISIT(NAMES)
#else
constexpr bool can_bind = true;
#define LIVECPP_VISIT(NAMES)                                                                                 \
    const auto& [LIVECPP_UNWRAP NAMES] = aggregate;                                                          \
    (void)(visitor, LIVECPP_UNWRAP NAMES);
#endif

#define LIVECPP_INITIALISE(...)                                                                              \
    template <class T, class... Before, class... After>                                                      \
    static auto initialise(Types<Before...>, Types<After...>)->decltype(void(T{__VA_ARGS__, After()...}));

template <> struct Shape<0> {
    LIVECPP_INITIALISE(Before()...)
    template <class T, class Visitor> static LIVECPP_CONSTEXPR void visit(const T&, Visitor&) {}
};

#define LIVECPP_SHAPE(N, NAMES, ...)                                                                         \
    template <> struct Shape<N> {                                                                            \
        LIVECPP_INITIALISE(Before()..., __VA_ARGS__)                                                         \
        template <class T, class Visitor>                                                                    \
        static LIVECPP_CONSTEXPR void visit(const T& aggregate, Visitor& visitor) {                          \
            LIVECPP_VISIT(NAMES)                                                                             \
        }                                                                                                    \
    };
#define LIVECPP_UNWRAP(...) __VA_ARGS__

// clang-format off
LIVECPP_SHAPE(1, (a), {})
LIVECPP_SHAPE(2, (a,b), {},{})
LIVECPP_SHAPE(3, (a,b,c), {},{},{})
LIVECPP_SHAPE(4, (a,b,c,d), {},{},{},{})
LIVECPP_SHAPE(5, (a,b,c,d,e), {},{},{},{},{})
LIVECPP_SHAPE(6, (a,b,c,d,e,f), {},{},{},{},{},{})
LIVECPP_SHAPE(7, (a,b,c,d,e,f,g), {},{},{},{},{},{},{})
LIVECPP_SHAPE(8, (a,b,c,d,e,f,g,h), {},{},{},{},{},{},{},{})
LIVECPP_SHAPE(9, (a,b,c,d,e,f,g,h,i), {},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(10, (a,b,c,d,e,f,g,h,i,j), {},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(11, (a,b,c,d,e,f,g,h,i,j,k), {},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(12, (a,b,c,d,e,f,g,h,i,j,k,l), {},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(13, (a,b,c,d,e,f,g,h,i,j,k,l,m), {},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(14, (a,b,c,d,e,f,g,h,i,j,k,l,m,n), {},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(15, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(16, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(17, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(18, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(19, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(20, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(21, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(22, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(23, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(24, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
LIVECPP_SHAPE(25, (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y), {},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{})
// clang-format on

#undef LIVECPP_CONSTEXPR
#undef LIVECPP_INITIALISE
#undef LIVECPP_SHAPE
#undef LIVECPP_UNWRAP
#undef LIVECPP_VISIT

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
