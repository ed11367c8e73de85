// Hands a formatted value to the prompt.
#include "show.h"

extern "C" void livecpp_report_value(const char* text, std::size_t size);

namespace livecpp {
namespace detail {

void report_address(const volatile void* address) {
    char text[32];
    livecpp_report_value(text, std::snprintf(text, sizeof text, "@%p", const_cast<const void*>(address)));
}

void print_address(const char* label, const volatile void* address) {
    std::printf("%s@%p\n", label, const_cast<const void*>(address));
}

} // namespace detail
} // namespace livecpp
