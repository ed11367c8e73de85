// Which of the folders beside this file are compiled. `linux/` is if LIVECPP_ON_LINUX is defined, and so on.
// The headers here declare what those folders define between them.
#ifndef LIVECPP_PLATFORM_H
#define LIVECPP_PLATFORM_H

#include <livecpp/linkage.h>

#if defined(__linux__)
#define LIVECPP_ON_LINUX
#define LIVECPP_ON_POSIX
#define LIVECPP_LOCKS "standard_locks.h"
#elif defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__)
#if !defined(__aarch64__) || defined(__arm64e__)
#error "on macOS the livecpp runtime is for arm64 only; configure with -DCMAKE_OSX_ARCHITECTURES=arm64"
#endif
#define LIVECPP_ON_MACOS
#define LIVECPP_ON_POSIX
#define LIVECPP_LOCKS "standard_locks.h"
#elif defined(_WIN32)
#define LIVECPP_ON_WINDOWS
#define LIVECPP_LOCKS "windows/locks.h"
#else
#error "the livecpp runtime does not support this operating system; configure with -DLIVECPP=OFF"
#endif

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC)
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

// The processor time to single-step a few turns of an unoptimised loop. On Windows each step is an exception.
#ifdef LIVECPP_ON_WINDOWS
#define LIVECPP_STEPPING_MS 800
#else
#define LIVECPP_STEPPING_MS 50
#endif

// The C++ ABI.
#ifdef _MSC_VER
#define LIVECPP_ON_MSVC
#else
#define LIVECPP_ON_ITANIUM
#endif

#ifdef __MINGW32__
#define LIVECPP_ON_MINGW
#endif

// Gives a declaration the symbol of the C function `name`.
#define LIVECPP_NAMED(name) __asm__(LIVECPP_SYMBOL(name))
#define LIVECPP_SYMBOL(name) LIVECPP_EXPANDED_TEXT(__USER_LABEL_PREFIX__) name
#define LIVECPP_EXPANDED_TEXT(macro) LIVECPP_PLAIN_TEXT(macro)
#define LIVECPP_PLAIN_TEXT(...) #__VA_ARGS__

#ifdef _MSC_VER
#include <intrin.h>
#define LIVECPP_CALLER _ReturnAddress()
#define LIVECPP_NOINLINE __declspec(noinline)
#else
#define LIVECPP_CALLER __builtin_return_address(0)
#define LIVECPP_NOINLINE __attribute__((noinline))
#endif

#endif
