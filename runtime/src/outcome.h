// How a job ended.
#ifndef LIVECPP_OUTCOME_H
#define LIVECPP_OUTCOME_H

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace livecpp {
namespace detail {

enum class Ending : uint8_t { done, not_loaded, exception, fault, interrupted, withdrawn };

struct Outcome {
    explicit Outcome(Ending how = Ending::done, std::string why = std::string())
        : ending(how), cause(std::move(why)) {}

    Ending ending;
    /// The loader's message, the exception's mangled type, or the fault.
    std::string cause;
    /// The reported value, or the exception's what().
    bool has_text = false;
    std::string text;
    /// The time spent in the plugin's own code.
    std::chrono::nanoseconds took{0};
    /// Innermost first, each inside its call or faulting instruction.
    std::vector<uintptr_t> frames;
};

} // namespace detail
} // namespace livecpp

#endif
