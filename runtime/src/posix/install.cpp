// Maps an image, tells the unwinder of it, and looks at stacks.
#include "../install.h"

#include "../platform.h"
#include "unwinding.h"

#include <sys/mman.h>

namespace livecpp {
namespace detail {

// Under a name of ours, because the unwinders' headers disagree on its declaration.
void register_frames(void* table) LIVECPP_NAMED("__register_frame");

bool allocate_pages_at(uintptr_t start, size_t size) {
    void* wanted = pointer_to<void>(start);
    void* pages = mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != wanted && pages != MAP_FAILED)
        munmap(pages, size);
    return pages == wanted;
}

void register_unwinding(const Image& image) { register_frames(pointer_to<void>(image.unwinding.begin)); }

std::vector<uintptr_t> return_addresses() {
    std::vector<uintptr_t> addresses;
    const _Unwind_Trace_Fn add = [](_Unwind_Context* context, void* list) -> _Unwind_Reason_Code {
        static_cast<std::vector<uintptr_t>*>(list)->push_back(_Unwind_GetIP(context));
        return _URC_NO_REASON;
    };
    _Unwind_Backtrace(add, &addresses);
    return addresses;
}

} // namespace detail
} // namespace livecpp
