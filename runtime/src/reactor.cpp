// All of Reactor that a host carries unasked: what its plugins and libraries must share, and the way to a
// Module.
#include <livecpp/module.h>
#include <livecpp/reactor/engine.h>

#include <atomic>

namespace livecpp {
namespace detail {

static void* compile_routine(const char* text, const char* flags) {
    livecpp::Module::Source source;
    source.text = text;
    source.name = "routine.c";
    source.flags = flags;
    return new livecpp::Module(livecpp::Module::compile(source));
}

LIVECPP_EXPORT const ReactorEngine& reactor_engine() {
    static thread_local void* recorder = nullptr;
    static std::atomic<unsigned> recordings(0);
    static const ReactorEngine engine = {
        []() -> void*& { return recorder; },
        [] { return ++recordings; },
        compile_routine,
        [](void* module) { return static_cast<livecpp::Module*>(module)->messages().c_str(); },
        [](void* module, const char* symbol) { return static_cast<livecpp::Module*>(module)->find(symbol); },
        [](void* module) { delete static_cast<livecpp::Module*>(module); }};
    return engine;
}

} // namespace detail
} // namespace livecpp
