// How these headers spell what MSVC has in another form, or not at all.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#define LIVECPP_BY_MSVC
#define LIVECPP_FUNCTION_NAME __FUNCSIG__
#define LIVECPP_MAY_ALIAS
#else
#define LIVECPP_FUNCTION_NAME __PRETTY_FUNCTION__
#define LIVECPP_MAY_ALIAS __attribute__((may_alias))
#endif

// Without /Zc:__cplusplus, MSVC claims C++98.
#ifdef _MSVC_LANG
#define LIVECPP_STANDARD _MSVC_LANG
#else
#define LIVECPP_STANDARD __cplusplus
#endif

// Windows has no visibility. There the prompt knows these symbols by their names.
#ifdef _WIN32
#define LIVECPP_HIDDEN
#define LIVECPP_VISIBLE
#else
#define LIVECPP_HIDDEN __attribute__((visibility("hidden")))
#define LIVECPP_VISIBLE __attribute__((visibility("default")))
#endif
