// Walks the guarded thread's stack, and tells whose code each frame is. None of it allocates or takes a lock,
// since that thread may be suspended.
#include "../stack.h"

#include "../lasting.h"
#include "../plugins.h"
#include "frames.h"
#include "libraries.h"

#include <algorithm>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

struct Walks {
    Range stack = {0, 0};
    std::vector<uintptr_t> standard_images;
    const CONTEXT* origin = nullptr;
};

/// RtlLookupFunctionEntry may take a lock. Null for a leaf function.
RUNTIME_FUNCTION* function_at(uintptr_t image, uintptr_t address) {
    const IMAGE_DATA_DIRECTORY& table =
        headers_of(image).OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION];
    auto* first = pointer_to<RUNTIME_FUNCTION>(image + table.VirtualAddress);
    auto* last = first + table.Size / sizeof *first;
    auto* found = std::partition_point(
        first, last, [&](const RUNTIME_FUNCTION& it) { return image + it.EndAddress <= address; });
    return found != last && image + found->BeginAddress <= address ? found : nullptr;
}

/// False if unwinding would read through a frame pointer that has been overwritten.
bool has_sound_frame(const CONTEXT& context, uintptr_t image, const RUNTIME_FUNCTION& function) {
    const uint8_t* info = pointer_to<uint8_t>(image + function.UnwindData);
    const size_t frame_register = info[3] & 15U;
    const bool is_in_prologue = context.Rip - (image + function.BeginAddress) < info[1];
    return frame_register == 0 || is_in_prologue ||
           lasting<Walks>().stack.contains((&context.Rax)[frame_register]);
}

/// Wine follows jumps to see if an epilogue comes, and would follow those of `for (;;) {}` for ever. From the
/// middle of such a jump it sees none.
uintptr_t outside_endless_jump(uintptr_t pc) {
    const uint8_t short_jump = 0xeb;
    const uint8_t near_jump = 0xe9;
    uintptr_t at = pc;
    for (int hops = 0; hops < 8; ++hops) {
        const uint8_t* code = pointer_to<uint8_t>(at);
        int32_t distance = static_cast<int8_t>(code[1]); // NOLINT(bugprone-signed-char-misuse)
        if (code[0] == near_jump)
            std::memcpy(&distance, code + 1, sizeof distance);
        else if (code[0] != short_jump)
            return pc;
        at += static_cast<uintptr_t>(intptr_t{distance} + (code[0] == near_jump ? 5 : 2));
    }
    return at + 1;
}

/// Leaves the context as it is if it cannot.
void unwind_frame(CONTEXT& context, uintptr_t image, RUNTIME_FUNCTION* function) {
    if (!function) {
        context.Rip = *pointer_to<uintptr_t>(context.Rsp);
        context.Rsp += sizeof(uintptr_t);
    } else if (has_sound_frame(context, image, *function)) {
        void* data = nullptr;
        DWORD64 establisher = 0;
        RtlVirtualUnwind(0, image, outside_endless_jump(context.Rip), function, &context, &data, &establisher,
                         nullptr);
    }
}

uintptr_t image_of_code(uintptr_t address, uintptr_t last) {
    return last != 0 && address - last < headers_of(last).OptionalHeader.SizeOfImage ? last
                                                                                     : image_at(address);
}

} // namespace

void prepare_walks() {
    Walks& walks = lasting<Walks>();
    MEMORY_BASIC_INFORMATION region = {};
    VirtualQuery(&region, &region, sizeof region);
    walks.stack = {reinterpret_cast<uintptr_t>(region.AllocationBase),
                   reinterpret_cast<uintptr_t>(reinterpret_cast<NT_TIB*>(NtCurrentTeb())->StackBase)};
    walks.standard_images.clear();
    for (const Library& library : current_libraries())
        if (library.is_standard)
            walks.standard_images.push_back(library.image);
    entered_address(); // makes the frames, which allocates
}

void keep_stack_in_reserve() {
    const ULONG reserve = 65536;
    ULONG guarantee = reserve;
    const uintptr_t last_page = lasting<Walks>().stack.begin + reserve;
    if (reinterpret_cast<uintptr_t>(&guarantee) < last_page + reserve ||
        SetThreadStackGuarantee(&guarantee) == 0)
        return;
    // Wine commits a whole stack at once, with its guard page at the very end. On Windows this page is not
    // there yet.
    DWORD before = 0;
    if (is_mapped(last_page))
        VirtualProtect(pointer_to<void>(last_page), page_size(), PAGE_READWRITE | PAGE_GUARD, &before);
}

WalkOrigin::WalkOrigin(const CONTEXT& context) { lasting<Walks>().origin = &context; }

void WalkOrigin::forget() { lasting<Walks>().origin = nullptr; }

bool walk_stack(uintptr_t start, FrameVisitor visit, void* state) {
    const Walks& walks = lasting<Walks>();
    CONTEXT context;
    if (walks.origin)
        context = *walks.origin;
    else
        RtlCaptureContext(&context);
    uintptr_t image = 0;
    for (bool is_innermost = true; context.Rip != entered_address(); is_innermost = false) {
        const uintptr_t pc = context.Rip;
        const uintptr_t sp = context.Rsp;
        image = image_of_code(pc, image);
        // The innermost may be a call through a bad pointer, which has a sound return address.
        if (!walks.stack.contains(sp) || (image == 0 && !is_innermost))
            return false;
        RUNTIME_FUNCTION* function = image == 0 ? nullptr : function_at(image, pc);
        if (pc == start)
            start = 0;
        uintptr_t* slot = is_innermost ? nullptr : pointer_to<uintptr_t>(sp) - 1;
        const StackFrame frame = {slot ? pc - 1 : pc, function ? image + function->BeginAddress : pc,
                                  slot && *slot == pc ? slot : nullptr};
        if (start == 0 && image != 0 && !visit(frame, state))
            return false;
        unwind_frame(context, image, function);
        if (context.Rsp <= sp)
            return false;
    }
    return true;
}

Owner owner_of(uintptr_t address) {
    if (plugin_at(address))
        return Owner::typed;
    const std::vector<uintptr_t>& standard = lasting<Walks>().standard_images;
    return std::count(standard.begin(), standard.end(), image_at(address)) != 0 ? Owner::system_library
                                                                                : Owner::host;
}

// The guard lets nothing interrupt one.
bool is_walking() { return false; }

} // namespace detail
} // namespace livecpp
