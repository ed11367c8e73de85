// How calls, exceptions and overrides cross between C++ and C#.
#pragma once

#include "shim_values.h"

#include <atomic>
#include <stdexcept>
#include <typeinfo>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#ifdef _WIN32
#define LIVECPP_CS extern "C" __declspec(dllexport)
#else
#define LIVECPP_CS extern "C" __attribute__((visibility("default")))
#endif

namespace livecpp_cs {
namespace {

// A C# object, by its place in the table that keeps it from being collected.
using Root = std::int32_t;

struct Hooks {
    // Has the running C# call throw: the exception at `root`, or else a NativeException.
    void (*fail)(Root root, const char* type, const char* message, std::exception_ptr* original);
    // Lets go of a C# object whose C++ half is gone.
    void (*release)(Root root);
} hooks;

// Static destructors run after .NET has stopped.
std::atomic<bool> is_connected{false};

inline void release(Root root) {
    if (is_connected)
        hooks.release(root);
}

// What an override threw, on its way through C++.
class ManagedException : public std::runtime_error {
public:
    ManagedException(Root root, const char* message)
        : runtime_error(message), root(new Root(root), [](const Root* it) {
              release(*it);
              delete it;
          }) {}

    std::shared_ptr<const Root> root;
};

inline std::string thrown_type([[maybe_unused]] const std::exception* error) {
#if __has_include(<cxxabi.h>)
    const std::type_info* type = abi::__cxa_current_exception_type();
    const std::unique_ptr<char, void (*)(void*)> name(
        type ? abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return name ? name.get() : "";
#else
    return error ? typeid(*error).name() : "";
#endif
}

// Hands the exception that is being handled to C#.
inline void report() noexcept {
    const auto fail = [](const std::exception* error, const char* message) {
        hooks.fail(0, thrown_type(error).c_str(), message, new std::exception_ptr(std::current_exception()));
    };
    if (!is_connected)
        return;
    try {
        throw;
    } catch (const ManagedException& error) {
        hooks.fail(*error.root, nullptr, nullptr, nullptr);
    } catch (const std::exception& error) {
        fail(&error, error.what());
    } catch (const std::string& text) {
        fail(nullptr, text.c_str());
    } catch (const char* text) {
        fail(nullptr, text);
    } catch (...) {
        fail(nullptr, nullptr);
    }
}

[[noreturn]] inline void throw_and_free(std::exception_ptr* thrown) {
    std::rethrow_exception(*std::unique_ptr<std::exception_ptr>(thrown));
}

// Where a callback leaves what it caught.
struct Failure {
    std::exception_ptr* thrown = nullptr;

    void rethrow() const {
        if (thrown)
            throw_and_free(thrown);
    }
};

// For a noexcept override that failed.
template <class T> T fallback() {
    if constexpr (std::is_void_v<T> || std::is_default_constructible_v<T>)
        return T();
    else
        std::terminate();
}

// Once .NET has stopped, an exception would only spoil the program's end.
template <class T> T pure(const char* message) {
    if (is_connected)
        throw std::logic_error(message);
    return fallback<T>();
}

// An override's result that C++ takes by reference. It stays valid until the override gives another.
template <class T> const T& kept(T& store, Bare<T> value) {
    if constexpr (is_text<T> || is_number<T>)
        if (store == value)
            return store;
    return store = std::move(value);
}

inline const char* kept_text(std::string& store, void* parcel) {
    return parcel ? kept(store, take<std::string>(parcel)).c_str() : nullptr;
}

// The part of each generated subclass that leads to its C# object. Its names keep clear of the library's.
class Director {
public:
    virtual ~Director() {
        if (cs_peer)
            release(cs_peer);
    }

    void* cs_handle = nullptr;
    // One callback for each override; null where C# has none.
    std::atomic<void* const*> cs_table{nullptr};
    Root cs_peer = 0;
    // Spares most callbacks the look at a thread-local.
    std::atomic<bool> cs_calls_base{false};
};

// Tells a subclass how many of its arguments are for a virtual base.
template <int count> struct ForBase {};

// While it lasts, the next call of one method stays in C++. That is how `base.Method()` works.
class BaseCall {
public:
    BaseCall(void* director, int method) : director(static_cast<Director*>(director)), method(method) {
        if (director) {
            this->director->cs_calls_base.store(true, std::memory_order_relaxed);
            outer = std::exchange(waiting, this);
        }
    }
    ~BaseCall() {
        if (director)
            waiting = outer;
    }

    static bool take(const Director* director, int method) {
        return waiting && waiting->director == director && waiting->method == method &&
               std::exchange(waiting, nullptr);
    }

private:
    static inline thread_local BaseCall* waiting = nullptr;
    Director* director;
    int method;
    BaseCall* outer = nullptr;
};

template <class Signature> inline Signature* callback(const Director* director, int slot, int method) {
    void* const* table = director->cs_table.load(std::memory_order_acquire);
    if (!table || !is_connected.load(std::memory_order_relaxed) ||
        (director->cs_calls_base.load(std::memory_order_relaxed) && BaseCall::take(director, method)))
        return nullptr;
    return reinterpret_cast<Signature*>(table[slot]);
}

template <class T, class Subclass> void* directed(Subclass* made) {
    static_cast<Director*>(made)->cs_handle = handle<T>(made);
    return static_cast<Director*>(made);
}

template <class T> void destroy(void* handle) { delete object<T>(handle); }
template <class T> void* to_handle(void* pointer) { return handle(static_cast<T*>(pointer)); }
template <class T> void* to_pointer(void* handle) { return object<T>(handle); }
template <class Base, class T> void* to_base(void* from) { return handle<Base>(object<T>(from)); }

template <class T, class Base> void* from_base(void* from) {
    return handle(dynamic_cast<T*>(object<Base>(from)));
}

// Made with the object's own type, so that enable_shared_from_this works.
template <class T> void* share(void* handle, void* director) {
    return new Share(std::shared_ptr<T>(object<T>(handle), [director](T* plain) {
        if (director)
            delete static_cast<Director*>(director);
        else if constexpr (std::is_destructible_v<T>)
            delete plain;
    }));
}

} // namespace

LIVECPP_CS std::uint64_t livecpp_connect(decltype(Hooks::fail) fail, decltype(Hooks::release) release) {
    hooks = {fail, release};
    is_connected = true;
    return LIVECPP_CS_FINGERPRINT;
}

LIVECPP_CS void livecpp_disconnect() { is_connected = false; }

LIVECPP_CS void* livecpp_attach(Director* director, void* const* table, Root peer) {
    director->cs_peer = peer;
    director->cs_table.store(table, std::memory_order_release);
    return director->cs_handle;
}

LIVECPP_CS void livecpp_delete_director(Director* director) { delete director; }
LIVECPP_CS void livecpp_delete_share(Share* share) { delete share; }
LIVECPP_CS void livecpp_delete_exception(std::exception_ptr* exception) { delete exception; }
LIVECPP_CS void livecpp_delete_parcel(void* parcel) { ::operator delete(parcel); }
LIVECPP_CS void* livecpp_new_parcel(const void* bytes, Size size) { return new_parcel(bytes, size); }
LIVECPP_CS void* livecpp_new_string(const char* bytes, Size size) { return new std::string(bytes, size); }
LIVECPP_CS void livecpp_delete_string(std::string* text) { delete text; }
LIVECPP_CS Size livecpp_length(const char* text) { return static_cast<Size>(std::strlen(text)); }

// A C++ exception that passes through an override comes out as itself.
LIVECPP_CS void livecpp_fail_again(Failure* failure, const std::exception_ptr* original) {
    failure->thrown = new std::exception_ptr(*original);
}

LIVECPP_CS void livecpp_fail(Failure* failure, Root root, const char* message) {
    failure->thrown = new std::exception_ptr(std::make_exception_ptr(ManagedException(root, message)));
}

} // namespace livecpp_cs
