// How values cross between C++ and C#. Only numbers and pointers do; all else is packed into a parcel.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace livecpp_cs {
// Each shim in a process has its own.
namespace {

template <class T> using Id = T;
template <class T> using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

// The class that T derives from in C#. An object's handle is its address as the first class of that chain.
template <class T> struct Parent {
    using Type = void;
};

template <class To, class From> auto downcast(From* from, int) -> decltype(static_cast<To*>(from)) {
    return static_cast<To*>(from);
}

template <class To, class From> To* downcast(From* virtual_base, long) {
    return dynamic_cast<To*>(virtual_base);
}

template <class T> T* object(void* handle) {
    using Base = typename Parent<std::remove_cv_t<T>>::Type;
    if constexpr (std::is_void_v<Base>)
        return static_cast<T*>(handle);
    else
        return downcast<T>(object<Base>(handle), 0);
}

template <class T> void* handle(const T* object) {
    using Base = typename Parent<T>::Type;
    if constexpr (std::is_void_v<Base>)
        return const_cast<T*>(object);
    else
        return handle<Base>(object);
}

template <class T> void* handle(const std::unique_ptr<T>& kept) { return handle(kept.get()); }
template <class T> void* handle(std::unique_ptr<T>&& given) { return handle(given.release()); }
template <class T> void* handle_of(const T& object) { return handle(std::addressof(object)); }

template <class T> decltype(auto) copied_or_moved(T& object) {
    if constexpr (std::is_copy_constructible_v<T>)
        return std::as_const(object);
    else
        return std::move(object);
}

// One reference to an object that C# shares.
using Share = std::shared_ptr<const void>;

// A number in a parcel has one size on every platform.
template <class T> struct Packed {
    using Type = T;
};
template <> struct Packed<long> {
    using Type = std::int64_t;
};
template <> struct Packed<unsigned long> {
    using Type = std::uint64_t;
};
template <> struct Packed<wchar_t> {
    using Type = std::uint32_t;
};

template <class T, template <class...> class Template> constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;
template <class T> constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T> constexpr bool is_text = is_a<T, std::basic_string> || is_a<T, std::basic_string_view>;

// A parcel starts with the size of the rest. Whoever receives one on the heap frees it.
using Size = std::int64_t;

inline void* new_parcel(const void* bytes, Size size) {
    auto* parcel = static_cast<char*>(::operator new(sizeof size + size));
    std::memcpy(parcel, &size, sizeof size);
    std::memcpy(parcel + sizeof size, bytes, size);
    return parcel;
}

template <class T> T read(const char*& next) {
    if constexpr (is_number<T> || std::is_same_v<T, void*>) {
        typename Packed<T>::Type value;
        std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
        return static_cast<T>(value);
    } else if constexpr (is_text<T>) {
        const Size size = read<Size>(next);
        return T(std::exchange(next, next + size), size);
    } else if constexpr (is_a<T, std::vector>) {
        const Size count = read<Size>(next);
        T items;
        items.reserve(count);
        for (Size index = 0; index < count; ++index)
            items.push_back(read<typename T::value_type>(next));
        return items;
    } else if constexpr (is_a<T, std::shared_ptr>) {
        auto* target = object<typename T::element_type>(read<void*>(next));
        return T(target ? *static_cast<Share*>(read<void*>(next)) : Share(), target);
    } else if constexpr (is_a<T, std::unique_ptr>) {
        return T(object<typename T::element_type>(read<void*>(next)));
    } else if constexpr (std::is_pointer_v<T>) {
        return object<std::remove_pointer_t<T>>(read<void*>(next));
    } else {
        return T(copied_or_moved(*object<T>(read<void*>(next))));
    }
}

template <class Value> void write(std::string& bytes, Value&& value) {
    using T = Bare<Value>;
    if constexpr (is_number<T> || std::is_same_v<T, void*>) {
        const auto packed = static_cast<typename Packed<T>::Type>(value);
        bytes.append(reinterpret_cast<const char*>(&packed), sizeof packed);
    } else if constexpr (is_text<T>) {
        livecpp_cs::write(bytes, static_cast<Size>(value.size()));
        bytes.append(value);
    } else if constexpr (is_a<T, std::vector>) {
        using Item = typename T::value_type;
        constexpr bool is_kept = std::is_reference_v<Value> || std::is_const_v<Value>;
        livecpp_cs::write(bytes, static_cast<Size>(value.size()));
        for (auto&& item : value)
            livecpp_cs::write(bytes, static_cast<std::conditional_t<is_kept, const Item&, Item&&>>(item));
    } else if constexpr (is_a<T, std::shared_ptr>) {
        livecpp_cs::write(bytes, livecpp_cs::handle(value.get()));
        if (value)
            livecpp_cs::write(bytes, static_cast<void*>(new Share(value)));
    } else if constexpr (is_a<T, std::unique_ptr> || std::is_pointer_v<T>) {
        livecpp_cs::write(bytes, livecpp_cs::handle(std::forward<Value>(value)));
    } else {
        livecpp_cs::write(bytes, livecpp_cs::handle(new T(std::forward<Value>(value))));
    }
}

template <class T> Bare<T> unpack(const void* bytes) {
    const auto* next = static_cast<const char*>(bytes);
    return livecpp_cs::read<Bare<T>>(next);
}

template <class Value> void* pack(Value&& value) {
    std::string bytes;
    livecpp_cs::write(bytes, std::forward<Value>(value));
    return new_parcel(bytes.data(), static_cast<Size>(bytes.size()));
}

inline void* pack_text(const char* text) { return text ? pack(std::string_view(text)) : nullptr; }

template <class T> Bare<T> take(void* parcel) {
    const std::unique_ptr<void, void (*)(void*)> freed(parcel, [](void* it) { ::operator delete(it); });
    return unpack<T>(static_cast<char*>(parcel) + sizeof(Size));
}

// A temporary that acts when its statement ends, unless an exception ends it.
class UnlessThrown {
protected:
    bool has_succeeded() const { return std::uncaught_exceptions() == before; }

private:
    int before = std::uncaught_exceptions();
};

// C#'s `ref` argument, for C++ to change.
template <class T> class FromRef : UnlessThrown {
public:
    explicit FromRef(void* slot)
        : slot(static_cast<void**>(slot)), value(take<T>(std::exchange(*this->slot, nullptr))) {}
    ~FromRef() noexcept(false) {
        if (has_succeeded())
            *slot = livecpp_cs::pack(value);
    }
    T& get() { return value; }

private:
    void** slot;
    T value;
};

// C++'s reference argument, for an override to change. If that fails, it leaves no parcel.
template <class T> class ToRef {
public:
    explicit ToRef(T& value) : value(value), parcel(livecpp_cs::pack(value)) {}
    explicit ToRef(T* pointer) : ToRef(pointer ? *pointer : spare) {}
    ~ToRef() noexcept(false) {
        if (parcel)
            value = take<T>(parcel);
    }
    void* get() { return &parcel; }

private:
    T spare{};
    T& value;
    void* parcel;
};

} // namespace
} // namespace livecpp_cs
