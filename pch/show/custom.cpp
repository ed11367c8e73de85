// Runs a user's operator<<.
#include "custom.h"

#include <sstream>

namespace livecpp {
namespace values {

void write_streamed(Printer& printer, const volatile void* value,
                    void (*insert)(std::ostream&, const volatile void* value)) {
    std::ostringstream stream;
    insert(stream, value);
    write_verbatim(printer, stream.str());
}

} // namespace values
} // namespace livecpp
