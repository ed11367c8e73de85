// Finds an enumerator's name in a function's signature, which ends in one of:
//   g++    Candidates = {ns::Color::Red, (ns::Color)1}]
//   clang  Candidates = <ns::Color::Red, 1>]
//   MSVC   Spelling<enum ns::Color,ns::Color::Red,(enum ns::Color)0x1>::signature(void)
#include "enums.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace livecpp {
namespace values {

// The argument at `index`, less whatever is in brackets.
static std::string template_argument(const char* arguments, std::size_t index) {
    std::string argument;
    std::size_t current = 0;
    int depth = 0;
    for (const char* at = arguments; *at != '\0' && depth >= 0 && current <= index; ++at) {
        if (std::strchr("<({[", *at) != nullptr) {
            ++depth;
        } else if (std::strchr(">)}]", *at) != nullptr) {
            --depth;
        } else if (depth == 0 && *at == ',') {
            ++current;
        } else if (depth == 0 && current == index && *at != ' ') {
            argument += *at;
        }
    }
    return argument;
}

static std::string pop_last_name(std::string& qualified) {
    const std::size_t colon = qualified.rfind("::");
    const bool is_qualified = colon != std::string::npos;
    std::string name = qualified.substr(is_qualified ? colon + 2 : 0);
    qualified.resize(is_qualified ? colon : 0);
    return name;
}

// Candidates were cut to the enum's size, so only that many bytes count.
static std::size_t candidate_index(Enumerator enumerator) {
    const std::size_t ignored_bits = 8 * (sizeof(long long) - std::min(enumerator.size, sizeof(long long)));
    std::size_t index = 0;
    while (index < enum_candidates &&
           static_cast<unsigned long long>(enum_candidate(index) ^ enumerator.value) << ignored_bits != 0) {
        ++index;
    }
    return index;
}

bool write_enumerator(Printer& printer, Enumerator enumerator) {
#ifdef LIVECPP_BY_MSVC
    const char marker[] = "Spelling";
    const std::size_t index = candidate_index(enumerator) + 1;
#else
    const char marker[] = "Candidates = ";
    const std::size_t index = candidate_index(enumerator);
#endif
    const char* list = std::strstr(enumerator.signature, marker);
    std::string qualified = list == nullptr ? "" : template_argument(list + sizeof marker, index);
    const std::string name = pop_last_name(qualified);
    if (name.empty() || std::strchr("-'0123456789", name[0]) != nullptr || name == "true" ||
        name == "false") {
        return false;
    }
    write(printer, (enumerator.scoped ? pop_last_name(qualified) + "::" + name : name).c_str());
    return true;
}

} // namespace values
} // namespace livecpp
