// How the other headers spell what differs between platforms and compilers.
#ifndef LIVECPP_LINKAGE_H
#define LIVECPP_LINKAGE_H

// LIVECPP_API declares what the runtime defines, and LIVECPP_EXPORT defines it.
// LIVECPP_OPTIONAL declares the same in a library, which programs with no runtime link too.
// There, LIVECPP_FIND gives its address, or null.
#ifndef _WIN32

#define LIVECPP_API __attribute__((visibility("default")))
// `used` keeps a symbol that only plugins call through link-time optimisation.
#define LIVECPP_EXPORT __attribute__((visibility("default"), used))
#define LIVECPP_OPTIONAL __attribute__((weak, visibility("default")))
#define LIVECPP_FIND(name) (&::livecpp::detail::name)
#define LIVECPP_HIDDEN_CLASS __attribute__((visibility("hidden")))

#else

#if defined(LIVECPP_ENABLED) && !defined(LIVECPP_PLUGIN)
#define LIVECPP_API __declspec(dllexport)
#else
#define LIVECPP_API
#endif
#define LIVECPP_EXPORT __declspec(dllexport)
#define LIVECPP_OPTIONAL LIVECPP_API
#define LIVECPP_HIDDEN_CLASS

#ifdef LIVECPP_ENABLED
#define LIVECPP_FIND(name) (&::livecpp::detail::name)
#elif defined(LIVECPP_LINKED)
// Windows has no weak imports, so the executable is asked. These two are as <windows.h> declares them.
struct HINSTANCE__; // NOLINT(bugprone-reserved-identifier)
extern "C" __declspec(dllimport) HINSTANCE__* __stdcall GetModuleHandleA(const char*);
extern "C" __declspec(dllimport) long long(__stdcall* __stdcall GetProcAddress(HINSTANCE__*, const char*))();

namespace livecpp {
namespace detail {
inline long long ask_executable(const char* name) {
    const auto found =
        reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleA(nullptr), "livecpp_find_in_runtime"));
    return found ? reinterpret_cast<long long (*)(const char*)>(found)(name) : 0;
}
} // namespace detail
} // namespace livecpp

#define LIVECPP_FIND(name)                                                                                   \
    ([] {                                                                                                    \
        static const long long address = ::livecpp::detail::ask_executable(#name);                           \
        return reinterpret_cast<decltype(&::livecpp::detail::name)>(address);                                \
    }())
#endif

#endif

#if defined(__GNUC__) || defined(__clang__)
#define LIVECPP_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#define LIVECPP_SIGNATURE __PRETTY_FUNCTION__
#define LIVECPP_PEEK(flag) __atomic_load_n(&(flag), __ATOMIC_RELAXED)
#define LIVECPP_POKE(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_RELAXED)
#else
#define LIVECPP_ATTRIBUTE(...)
#define LIVECPP_SIGNATURE __FUNCSIG__
#define LIVECPP_PEEK(flag) (*static_cast<const volatile bool*>(&(flag)))
#define LIVECPP_POKE(flag, value) (*static_cast<volatile bool*>(&(flag)) = (value))
#endif

#endif
