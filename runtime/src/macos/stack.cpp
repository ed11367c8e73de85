// Walks the stack by its frame records, which every function but a leaf must keep on this platform.
// The unwinder's compact tables hold only at calls, so they cannot start from a signal.
#include "../stack.h"

#include "../aarch64/registers.h"
#include "../machine.h"
#include "../posix/system.h"
#include "../posix/unwinding.h"

#include <dlfcn.h>

namespace livecpp {
namespace detail {
namespace {

struct FrameRecord {
    FrameRecord* caller;
    uintptr_t return_address;
};

/// dladdr searches a whole symbol table, and an overflow has the same few frames many thousand times.
class Functions {
public:
    /// Zero for an address that is in none.
    uintptr_t start_of(uintptr_t address) {
        Known& known = recent[address / instruction_size % count];
        if (known.address != address) {
            Dl_info found = {};
            dladdr(pointer_to<void>(address), &found);
            known = {address, reinterpret_cast<uintptr_t>(found.dli_saddr)};
        }
        return known.function;
    }

private:
    static const size_t count = 61;
    struct Known {
        uintptr_t address;
        uintptr_t function;
    } recent[count] = {};
};

} // namespace

bool walk_frames(uintptr_t start, FrameVisitor visit, void* state) {
    Functions functions;
    bool is_complete = false;
    const auto visit_caller = [&](uintptr_t& slot) {
        const uintptr_t address = unsigned_address(slot);
        is_complete = address == reinterpret_cast<uintptr_t>(livecpp_entered);
        return !is_complete && address != diversion_address() &&
               visit({address - 1, functions.start_of(address - 1), address == slot ? &slot : nullptr},
                     state);
    };

    State* interrupted = interrupted_state();
    auto* record = static_cast<FrameRecord*>(__builtin_frame_address(0));
    if (interrupted && interrupted->pc == start) {
        record = pointer_to<FrameRecord>(interrupted->x[frame_register]);
        if (!visit({start, functions.start_of(start), nullptr}, state))
            return false;
        // After a call, the link register points into the function itself.
        uintptr_t& link = interrupted->x[link_register];
        const uintptr_t linked = functions.start_of(unsigned_address(link) - 1);
        const bool has_no_record = linked != 0 && linked != functions.start_of(start) &&
                                   unsigned_address(link) != unsigned_address(record->return_address);
        if (has_no_record && !visit_caller(link))
            return is_complete;
    } else {
        while (record && unsigned_address(record->return_address) != start)
            record = record->caller;
    }
    while (record && visit_caller(record->return_address) && record->caller > record)
        record = record->caller;
    return is_complete;
}

bool is_system_library(const char* path) {
    return starts_with_any(path, {"/usr/lib/system/", "/usr/lib/libc++"});
}

} // namespace detail
} // namespace livecpp
