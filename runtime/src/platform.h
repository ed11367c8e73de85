// Which of the folders beside this file are compiled. `linux/` is if LIVECPP_ON_LINUX is defined, and so on.
// The headers here declare what those folders define between them.
#ifndef LIVECPP_PLATFORM_H
#define LIVECPP_PLATFORM_H

#if defined(__linux__)
#define LIVECPP_ON_LINUX
#define LIVECPP_ON_POSIX
#define LIVECPP_LOCKS "standard_locks.h"
#else
#error "the livecpp runtime does not support this operating system; configure with -DLIVECPP=OFF"
#endif

#if defined(__x86_64__)
#define LIVECPP_ON_X86_64
#elif defined(__aarch64__) && defined(LIVECPP_ON_POSIX)
#define LIVECPP_ON_AARCH64
#else
#error "the livecpp runtime does not support this processor; configure with -DLIVECPP=OFF"
#endif

#if defined(LIVECPP_ON_LINUX) && defined(LIVECPP_ON_X86_64)
#define LIVECPP_ON_LINUX_X86_64
#elif defined(LIVECPP_ON_LINUX) && defined(LIVECPP_ON_AARCH64)
#define LIVECPP_ON_LINUX_AARCH64
#endif

// The C++ ABI.
#ifdef _MSC_VER
#define LIVECPP_ON_MSVC
#else
#define LIVECPP_ON_ITANIUM
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define LIVECPP_HIDDEN_CLASS __attribute__((visibility("hidden")))
#else
#define LIVECPP_HIDDEN_CLASS
#endif

// Gives a declaration the symbol of the C function `name`.
#define LIVECPP_NAMED(name) __asm__(LIVECPP_SYMBOL(name))
#define LIVECPP_SYMBOL(name) LIVECPP_EXPANDED_TEXT(__USER_LABEL_PREFIX__) name
#define LIVECPP_EXPANDED_TEXT(macro) LIVECPP_PLAIN_TEXT(macro)
#define LIVECPP_PLAIN_TEXT(...) #__VA_ARGS__

#ifdef __GNUC__
#define LIVECPP_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define LIVECPP_ATTRIBUTE(...)
#endif

#endif
