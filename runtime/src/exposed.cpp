// Keeps the list of exposed locals, for any thread.
#include "exposed.h"

#include "lasting.h"
#include "threads.h"

#include <livecpp/livecpp.h>

#include <list>

namespace livecpp {
namespace detail {
namespace {

struct ExposedLocal {
    std::string name;
    std::string type;
    /// Some mangled name that holds the type, or nothing.
    std::string mangled;
    std::string file;
    void* address;
    uint64_t size;
};

struct ExposedLocals {
    Mutex mutex;
    /// The latest first.
    std::list<ExposedLocal> all;
};

/// g++ ends the signature with `[with T = int]`, and clang with `[T = int]`. MSVC has `<int>(void)`.
std::string type_in(const std::string& signature) {
    const bool is_gnu = signature.back() == ']';
    const size_t start = is_gnu ? signature.find("T = ") + 4 : signature.find('<') + 1;
    return signature.substr(start, signature.rfind(is_gnu ? ']' : '>') - start);
}

} // namespace

void* add_exposed(const char* name, const volatile void* address, unsigned long size, const char* spellings,
                  const char* file) {
    const std::string lines = spellings;
    const size_t end = lines.find('\n');
    const std::string signature = lines.substr(0, end);
    const std::string mangled = end == std::string::npos ? "" : lines.substr(end + 1);
    auto& locals = lasting<ExposedLocals>();
    const Lock lock(locals.mutex);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the prompt puts the qualifiers back with the
    // type.
    locals.all.push_front({name, type_in(signature), mangled, file, const_cast<void*>(address), size});
    return &locals.all.front();
}

void remove_exposed(void* entry) {
    auto& locals = lasting<ExposedLocals>();
    const Lock lock(locals.mutex);
    locals.all.remove_if([entry](const ExposedLocal& local) { return &local == entry; });
}

Writer list_exposed() {
    auto& locals = lasting<ExposedLocals>();
    const Lock lock(locals.mutex);
    Writer answer(Reply::answer);
    answer.number(locals.all.size());
    for (const ExposedLocal& local : locals.all)
        answer.text(local.name).text(local.type).text(local.file).number(local.size);
    // Last, where a prompt that does not expect them does not look.
    for (const ExposedLocal& local : locals.all)
        answer.text(local.mangled);
    return answer;
}

extern "C" LIVECPP_EXPORT void* livecpp_find_exposed(const char* name, const char* type) {
    auto& locals = lasting<ExposedLocals>();
    const Lock lock(locals.mutex);
    for (const ExposedLocal& local : locals.all)
        if (local.name == name && (local.type == type || local.mangled == type))
            return local.address;
    return nullptr;
}

} // namespace detail
} // namespace livecpp
