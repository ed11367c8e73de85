// Catches what a submission throws. The runtime cannot, because a host may be built without exceptions.
#include "dialect.h"
#include "exception_type.h"

#include <exception>

/// The runtime finds this by name. `caught` gets the mangled type, and what() or null.
extern "C" LIVECPP_VISIBLE void livecpp_call_catching(void (*body)(),
                                                      void (*caught)(const char* type, const char* what)) {
#ifdef __cpp_exceptions
    using livecpp::detail::current_exception_type;
    try {
        body();
    } catch (const std::exception& exception) {
        caught(current_exception_type(), exception.what());
    } catch (const char* text) {
        caught(current_exception_type(), text);
    } catch (...) {
        caught(current_exception_type(), nullptr);
    }
#else
    static_cast<void>(caught);
    body();
#endif
}
