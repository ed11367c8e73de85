// Names a local at the prompt. Unless livecpp is on, this compiles to nothing.
#ifndef LIVECPP_EXPOSE_H
#define LIVECPP_EXPOSE_H

#include "linkage.h"

#if defined(LIVECPP_ENABLED) || defined(LIVECPP_LINKED)

#include <string>

#if defined(__clang__) && defined(__GXX_RTTI) && !defined(_MSC_VER)
#define LIVECPP_ASKS_TYPEID
#include <typeinfo>
#endif

namespace livecpp {
namespace detail {

// Weak, since programs with no runtime link the host's libraries too. `spellings` has two lines: what
// signature_of and mangled_with give.
LIVECPP_OPTIONAL void* add_exposed(const char* name, const volatile void* address, unsigned long size,
                                   const char* spellings, const char* file);
LIVECPP_OPTIONAL void remove_exposed(void* entry);

// Its symbol tells the prompt to let the host start before it calls a name unknown.
template <typename T> struct LIVECPP_HIDDEN_CLASS Exposing {
    static const bool noted;
};
template <typename T> LIVECPP_ATTRIBUTE(used) const bool Exposing<T>::noted = true;

// Spells T even with no RTTI and no symbols.
template <typename T> const char* signature_of() { return LIVECPP_SIGNATURE; }

// clang spells a function's own type as if it were global, and only a mangled name tells the two apart.
// Where this gives none, the prompt reads the symbol of signature_of.
template <typename T> const char* mangled_with() {
#if defined(LIVECPP_ASKS_TYPEID)
    return typeid(Exposing<T>).name();
#elif defined(__clang__) && defined(_MSC_VER)
    return __FUNCDNAME__;
#else
    return "";
#endif
}

} // namespace detail

/// The name lasts as long as this does.
class Exposure {
public:
    explicit Exposure(void* added) : entry(added) {}
    Exposure(Exposure&& other) noexcept : entry(other.entry) { other.entry = nullptr; }
    Exposure& operator=(Exposure&& other) noexcept {
        const Exposure old(entry);
        entry = other.entry;
        other.entry = nullptr;
        return *this;
    }
    ~Exposure() {
        if (entry)
            LIVECPP_FIND(remove_exposed)(entry);
    }

private:
    void* entry;
};

/// `auto guard = livecpp::expose("world", world);` Of two live guards with one name, the later counts.
template <typename T>
LIVECPP_ATTRIBUTE(warn_unused_result)
Exposure expose(const char* name, T& object, const char* file = __builtin_FILE()) {
    static_cast<void>(&detail::Exposing<decltype(void(sizeof(T)))>::noted);
    // Volatile, so that the function keeps its symbol under any optimiser.
    const char* (*const volatile signature)() = &detail::signature_of<T>;
    const std::string spellings = signature() + std::string("\n") + detail::mangled_with<T>();
    const auto add = LIVECPP_FIND(add_exposed);
    return Exposure(add ? add(name, __builtin_addressof(object), sizeof(T), spellings.c_str(), file)
                        : nullptr);
}

} // namespace livecpp

#else

namespace livecpp {

class Exposure {
public:
    Exposure() = default;
    Exposure(Exposure&&) = default;
    Exposure& operator=(Exposure&&) = default;
    // NOLINTNEXTLINE(modernize-use-equals-default): a guard with a trivial one would be an unused variable.
    ~Exposure() {}
};

template <typename T> Exposure expose(const char*, T&) { return {}; }

} // namespace livecpp

#endif
#endif
