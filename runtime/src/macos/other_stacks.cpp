// Reads the stacks of the host's other threads, whose registers the kernel hands out.
#include "../install.h"

#include <mach/mach.h>
#include <pthread.h>

namespace livecpp {
namespace detail {
namespace {

const uintptr_t deepest_stack = 256U << 10U;

} // namespace

void visit_other_stacks(void (*visit)(uintptr_t word, void* state), void* state) {
    thread_act_array_t threads = nullptr;
    mach_msg_type_number_t count = 0;
    if (task_threads(mach_task_self(), &threads, &count) != KERN_SUCCESS)
        return;
    for (mach_msg_type_number_t index = 0; index < count; ++index) {
        arm_thread_state64_t registers = {};
        mach_msg_type_number_t words = ARM_THREAD_STATE64_COUNT;
        if (threads[index] != pthread_mach_thread_np(pthread_self()) &&
            thread_get_state(threads[index], ARM_THREAD_STATE64, reinterpret_cast<thread_state_t>(&registers),
                             &words) == KERN_SUCCESS) {
            visit(registers.__pc, state);
            visit(registers.__lr, state);
            // The thread may end, and its stack go, at any moment.
            uintptr_t word = 0;
            vm_size_t size = 0;
            for (uintptr_t at = registers.__sp;
                 at < registers.__sp + deepest_stack &&
                 vm_read_overwrite(mach_task_self(), at, sizeof word, reinterpret_cast<vm_address_t>(&word),
                                   &size) == KERN_SUCCESS;
                 at += sizeof word)
                visit(word, state);
        }
        mach_port_deallocate(mach_task_self(), threads[index]);
    }
    vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(threads), count * sizeof *threads);
}

} // namespace detail
} // namespace livecpp
