// A C or C++ file whose functions the host calls, and which follows the file as it is saved.
// <livecpp/livecpp.h> includes this.
#ifndef LIVECPP_SCRIPT_H
#define LIVECPP_SCRIPT_H

#include "linkage.h"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace livecpp {
namespace detail {

struct ScriptState;
struct ScriptSlot;

// Spells T even with no RTTI.
template <typename T> const char* script_signature() { return LIVECPP_SIGNATURE; }

} // namespace detail

#ifndef LIVECPP_ENABLED
inline namespace off {
#endif

/// Copies are one script. Its code, of every version, is unloaded with the last copy and the last Function.
/// Any thread may use it.
class LIVECPP_API Script {
public:
    template <typename Type> class Function;

    /// The file is C if its name ends in `.c`. `flags` are as for `livecpp run`. Nothing is compiled yet.
    explicit Script(const std::string& file, const std::string& flags = "");
    Script(const Script& other);
    Script& operator=(Script other) {
        std::swap(state, other.state);
        return *this;
    }
    ~Script();

    /// `script.function<int(float)>("name")`. From now on, a version without it is refused.
    template <typename Type> Function<Type> function(const std::string& name) {
        return Function<Type>(*this, slot_for(name, detail::script_signature<Type>()));
    }

    /// Waits for the file as it is now, and swaps it in here. A Function's first use does the same, and
    /// after that livecpp::poll() swaps each save in. False if the version is refused.
    bool load();
    /// How many versions have been swapped in.
    unsigned version() const;
    /// Why the latest version was refused, which stderr is told too. Empty if it was not.
    std::string error() const;

private:
    using Address = void (*)();

    Script() = default;
    detail::ScriptSlot* slot_for(const std::string& name, const char* signature);
    Address address_in(detail::ScriptSlot* slot) const;

    detail::ScriptState* state = nullptr;
};

/// Calls the function in whichever version is running.
template <typename Result, typename... Parameters> class Script::Function<Result(Parameters...)> {
public:
    Function() = default;

    /// False until a version with this function has been swapped in.
    explicit operator bool() const { return script.address_in(slot) != nullptr; }

    /// Ends the program if the Function is false.
    Result operator()(Parameters... arguments) const {
        const Address address = script.address_in(slot);
        if (!address) {
            std::fputs("livecpp: a script's function was called, but no version has it; test it with `if`\n",
                       stderr);
            std::abort();
        }
        return reinterpret_cast<Result (*)(Parameters...)>(address)(std::forward<Parameters>(arguments)...);
    }

private:
    friend class Script;
    Function(const Script& owner, detail::ScriptSlot* own) : script(owner), slot(own) {}

    Script script;
    detail::ScriptSlot* slot = nullptr;
};

#ifndef LIVECPP_ENABLED
inline Script::Script(const std::string&, const std::string&) {}
inline Script::Script(const Script&) {}
inline Script::~Script() {}
inline bool Script::load() { return false; }
inline unsigned Script::version() const { return 0; }
inline std::string Script::error() const {
    return "error: this code was built without the livecpp runtime\n";
}
inline detail::ScriptSlot* Script::slot_for(const std::string&, const char*) { return nullptr; }
inline Script::Address Script::address_in(detail::ScriptSlot*) const { return nullptr; }
} // namespace off
#endif

} // namespace livecpp

#endif
