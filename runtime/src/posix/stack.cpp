// Walks the stack in safety, and tells whose code each frame is.
#include "../stack.h"

#include "../plugins.h"
#include "system.h"
#include "unwinding.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <dlfcn.h>

namespace livecpp {
namespace detail {
namespace {

sigjmp_buf walk_exit;
volatile bool walking = false;

} // namespace

bool walk_stack(uintptr_t start, FrameVisitor visit, void* state) {
    if (sigsetjmp(walk_exit, 0) != 0)
        return false;
    walking = true;
    const bool complete = walk_frames(start, visit, state);
    walking = false;
    return complete;
}

bool starts_with_any(const char* text, std::initializer_list<const char*> prefixes) {
    return text && std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) {
               return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
           });
}

// dladdr takes only the loader's lock, which is recursive, and does not allocate.
Owner owner_of(uintptr_t address) {
    Dl_info found = {};
    dladdr(pointer_to<void>(address), &found);
    if (found.dli_fname && is_system_library(found.dli_fname))
        return Owner::system_library;
    if (starts_with_any(found.dli_sname, {"_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx"}))
        return Owner::standard_template;
    return plugin_at(address) ? Owner::typed : Owner::host;
}

bool is_walking() { return walking; }

void abandon_walk() {
    if (!walking)
        return;
    walking = false;
    siglongjmp(walk_exit, 1);
}

} // namespace detail
} // namespace livecpp
