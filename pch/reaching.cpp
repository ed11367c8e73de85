// Finds an exposed local for each use of it.
#include "reaching.h"

#include <stdexcept>
#include <string>

extern "C" void* livecpp_find_exposed(const char* name, const char* type);

void* livecpp::detail::exposed(const char* name, const char* type) {
    if (void* address = livecpp_find_exposed(name, type))
        return address;
    throw std::runtime_error("`" + std::string(name) +
                             "` is no longer exposed: its guard has been destroyed");
}
