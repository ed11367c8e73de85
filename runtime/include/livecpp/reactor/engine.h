// What Reactor asks of the runtime. The rest is in headers, so that only a host that uses it pays for it.
#ifndef LIVECPP_REACTOR_ENGINE_H
#define LIVECPP_REACTOR_ENGINE_H

#include "../linkage.h"

namespace livecpp {
namespace detail {

struct ReactorEngine {
    /// This thread's latest Recorder, whichever plugin or library made it.
    void*& (*recorder)();
    unsigned (*next_recording)();
    /// These four make, ask and destroy a Module.
    void* (*compile)(const char* text, const char* flags);
    const char* (*messages)(void* module);
    void* (*find)(void* module, const char* symbol);
    void (*unload)(void* module);
};

#ifdef LIVECPP_ENABLED
LIVECPP_API const ReactorEngine& reactor_engine();
inline const ReactorEngine& find_reactor_engine() { return reactor_engine(); }
#else

/// With no runtime, code still records, and each routine fails.
inline const ReactorEngine& absent_reactor_engine() {
    static thread_local void* recorder = nullptr;
    static thread_local unsigned recordings = 0;
    static const ReactorEngine engine = {
        []() -> void*& { return recorder; },
        [] { return ++recordings; },
        [](const char*, const char*) -> void* { return nullptr; },
        [](void*) { return "this program has no livecpp runtime; configure with -DLIVECPP=ON"; },
        [](void*, const char*) -> void* { return nullptr; },
        [](void*) {}};
    return engine;
}

#ifdef LIVECPP_LINKED
LIVECPP_OPTIONAL const ReactorEngine& reactor_engine();
inline const ReactorEngine& find_reactor_engine() {
    const auto found = LIVECPP_FIND(reactor_engine);
    return found ? found() : absent_reactor_engine();
}
#else
inline const ReactorEngine& find_reactor_engine() { return absent_reactor_engine(); }
#endif

#endif

} // namespace detail
} // namespace livecpp

#endif
