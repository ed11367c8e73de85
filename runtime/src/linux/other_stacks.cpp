// Reads the stacks of the host's other threads. The kernel tells where a blocked one is, so only a running
// one gets a signal, and no wait of the host's is cut short.
#include "../install.h"

#include "../machine.h"
#include "../posix/signals.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

const uintptr_t deepest_stack = 256U << 10U;
const int answer_patience_ms = 100;

struct Whereabouts {
    uintptr_t stack;
    uintptr_t instruction;
};

std::atomic<uintptr_t> answered_stack(0);
std::atomic<uintptr_t> answered_instruction(0);

void answer_whereabouts(int, siginfo_t*, void* context) {
    answered_instruction = Registers(context).pc();
    answered_stack = Registers(context).sp();
}

Whereabouts ask_running_thread(long thread) {
    struct sigaction ours = {};
    struct sigaction hosts = {};
    sigaction(stop_signal, nullptr, &hosts);
    if (hosts.sa_handler != SIG_DFL)
        return {0, 0};
    ours.sa_sigaction = answer_whereabouts;
    ours.sa_flags = SA_SIGINFO | SA_RESTART;
    answered_stack = 0;
    sigaction(stop_signal, &ours, nullptr);
    syscall(SYS_tgkill, getpid(), thread, stop_signal);
    for (int waited = 0; answered_stack == 0 && waited < answer_patience_ms * 10; ++waited)
        usleep(100);
    sigaction(stop_signal, &hosts, nullptr);
    return {answered_stack, answered_instruction};
}

std::string read_task_file(long thread, const char* name) {
    char line[256] = {};
    const std::string path = "/proc/self/task/" + std::to_string(thread) + "/" + name;
    FILE* file = std::fopen(path.c_str(), "re");
    const bool has_line = file && std::fgets(line, sizeof line, file);
    if (file)
        std::fclose(file);
    return has_line ? line : "";
}

Whereabouts find_thread(long thread) {
    // The runtime's own block every signal while they are idle.
    if (read_task_file(thread, "comm").compare(0, std::strlen("livecpp"), "livecpp") == 0 &&
        thread != getpid())
        return {0, 0};
    // The line ends with the two registers.
    const std::string line = read_task_file(thread, "syscall");
    const size_t last = line.rfind(' ');
    if (last == std::string::npos)
        return line.empty() ? Whereabouts{0, 0} : ask_running_thread(thread);
    return {std::strtoull(&line[line.rfind(' ', last - 1) + 1], nullptr, 16),
            std::strtoull(&line[last], nullptr, 16)};
}

} // namespace

void visit_other_stacks(void (*visit)(uintptr_t word, void* state), void* state) {
    DIR* threads = opendir("/proc/self/task");
    if (!threads)
        return;
    // A thread may end, and its stack go, at any moment.
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    std::vector<uintptr_t> words(page_size() / sizeof(uintptr_t));
    while (const dirent* entry = readdir(threads)) {
        const long thread = std::strtol(entry->d_name, nullptr, 10);
        if (thread == 0 || thread == syscall(SYS_gettid))
            continue;
        const Whereabouts found = find_thread(thread);
        visit(found.instruction, state);
        for (uintptr_t at = found.stack; at < found.stack + deepest_stack && is_mapped(at);) {
            const uintptr_t end = page_of(at) + page_size();
            const ssize_t size = pread(memory, words.data(), end - at, static_cast<off_t>(at));
            for (ssize_t index = 0; index < size / static_cast<ssize_t>(sizeof(uintptr_t)); ++index)
                visit(words[static_cast<size_t>(index)], state);
            at = end;
        }
    }
    close(memory);
    closedir(threads);
}

} // namespace detail
} // namespace livecpp
