// Text in, loaded code out: for a program that writes C or C++ while it runs. It needs no prompt.
#ifndef LIVECPP_MODULE_H
#define LIVECPP_MODULE_H

#include "linkage.h"

#include <string>
#include <utility>

namespace livecpp {
#ifndef LIVECPP_ENABLED
inline namespace off {
#endif

/// A shared library, which is unloaded with this object. Each has its own variables, even for the same text.
class LIVECPP_API Module {
public:
    struct Source {
        std::string text;
        /// Its name in messages. It is C if this ends in `.c`.
        std::string name = "module.cpp";
        /// As for `livecpp run`, such as "-O2 -march=native" or "--compiler tcc".
        std::string flags;
        /// Gives it the host's flags and headers. Without them, the host's build folder need not exist.
        bool joins_host = false;
    };

    /// Waits for the compiler or the cache, then loads on this thread. Threads may call it at once.
    static Module compile(const Source& source);

    Module() = default;
    Module(Module&& other) noexcept { swap(other); }
    Module& operator=(Module other) noexcept {
        swap(other);
        return *this;
    }
    ~Module();

    /// False if there is no code. messages() then says why.
    explicit operator bool() const { return library != nullptr; }
    /// A function or variable with C linkage. Null if there is none.
    void* find(const std::string& symbol) const;
    /// Errors, or the warnings of a text that was not in the cache.
    const std::string& messages() const { return said; }

private:
    void swap(Module& other) noexcept {
        std::swap(library, other.library);
        file.swap(other.file);
        said.swap(other.said);
    }

    void* library = nullptr;
    std::string file;
    std::string said;
};

#ifndef LIVECPP_ENABLED
inline Module Module::compile(const Source&) {
    Module none;
    none.said = "error: this code was built without the livecpp runtime; configure with -DLIVECPP=ON\n";
    return none;
}
inline Module::~Module() {}
inline void* Module::find(const std::string&) const { return nullptr; }
} // namespace off
#endif

} // namespace livecpp

#endif
