// Catches what a submission throws. The runtime cannot, because a host may be built without exceptions.
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

/// The runtime finds this by name. `caught` gets the mangled type, and what() or null.
extern "C" __attribute__((visibility("default"))) void
livecpp_call_catching(void (*body)(), void (*caught)(const char* type, const char* what)) {
#ifdef __cpp_exceptions
    try {
        body();
    } catch (const std::exception& exception) {
        caught(abi::__cxa_current_exception_type()->name(), exception.what());
    } catch (const char* text) {
        caught(abi::__cxa_current_exception_type()->name(), text);
    } catch (...) {
        // An exception of another language has no type to ask for.
        caught(std::current_exception() ? abi::__cxa_current_exception_type()->name() : "", nullptr);
    }
#else
    static_cast<void>(caught);
    body();
#endif
}
