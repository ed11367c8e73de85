// Marks where the initialisers of some headers begin and end among those of a plugin. Every plugin compiles
// them again, and cli/binary/initialisers.rs finds them by these marks, so that only one plugin runs them.
#pragma once

#include "dialect.h"

#ifdef LIVECPP_BY_MSVC
#define LIVECPP_MARKING __declspec(noinline)
#elif defined(__clang__)
#define LIVECPP_MARKING __attribute__((noinline, optnone))
#else
// GCC has all initialisers in one function, which is made to jump from one mark to another. It carries no
// value across a call that may return twice.
#define LIVECPP_MARKING __attribute__((noipa, returns_twice))
#endif

LIVECPP_MARKING static inline char livecpp_do_nothing() noexcept { return 0; }

#define LIVECPP_MARK(name) static volatile char livecpp_mark_##name##_here = livecpp_do_nothing();

#if defined(__clang__) && defined(__OPTIMIZE__)
// Other plugins share a header's statics. The optimiser assumes nothing of one that has an annotation.
#define LIVECPP_HEADERS                                                                                      \
    _Pragma("clang attribute livecpp.push(__attribute__((annotate(\"\"))), apply_to = variable(is_global))")
#define LIVECPP_END_OF_HEADERS(name) LIVECPP_MARK(end_##name) _Pragma("clang attribute livecpp.pop")
#else
#define LIVECPP_HEADERS
#define LIVECPP_END_OF_HEADERS(name) LIVECPP_MARK(end_##name)
#endif
