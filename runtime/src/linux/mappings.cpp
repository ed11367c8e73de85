// Counts the process's mappings, and merges those of plugins.
#include "mappings.h"

#include "../lasting.h"

#include <algorithm>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

/// A larger plugin is rare, and mostly zeros that a copy would make real.
const size_t largest_merged = 1U << 20U;

struct Mappings {
    /// Both zero without /proc.
    size_t used = 0;
    size_t limit = 0;
    size_t loads_until_count = 0;
    /// Holds each merged plugin at the offset that equals its address.
    int file = -1;
};

std::string read_system_file(const char* path) {
    std::string all;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return all;
    char chunk[4096];
    for (ssize_t size = 0; (size = read(file, chunk, sizeof chunk)) > 0;)
        all.append(chunk, static_cast<size_t>(size));
    close(file);
    return all;
}

const int any_access = PROT_READ | PROT_WRITE | PROT_EXEC;

/// A refusal must come now, since one in the middle of a merge could leave the plugin unmapped.
int open_file_for_merging() {
    const unsigned close_on_exec = 1;
    const int file = static_cast<int>(syscall(SYS_memfd_create, "livecpp-plugins", close_on_exec));
    void* trial = mmap(nullptr, page_size(), any_access, MAP_PRIVATE, file, 0);
    if (trial == MAP_FAILED) {
        close(file);
        return -1;
    }
    munmap(trial, page_size());
    return file;
}

bool files_may_be_any_size() {
    rlimit size = {};
    return getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur == RLIM_INFINITY;
}

} // namespace

bool has_mappings_to_spare(std::string& error) {
    Mappings& mappings = lasting<Mappings>();
    if (mappings.loads_until_count == 0) {
        const std::string list = read_system_file("/proc/self/maps");
        mappings.used = static_cast<size_t>(std::count(list.begin(), list.end(), '\n'));
        mappings.limit = std::strtoul(read_system_file("/proc/sys/vm/max_map_count").c_str(), nullptr, 10);
        if (mappings.limit != 0 && mappings.used > mappings.limit - mappings.limit / 16) {
            error = "it has used " + std::to_string(mappings.used) + " of the " +
                    std::to_string(mappings.limit) +
                    " memory mappings that a process may have, and the rest are left for its own use; "
                    "start it again, or raise the limit with `sysctl vm.max_map_count=N`";
            return false;
        }
        // Counting takes time in proportion to the count.
        mappings.loads_until_count = 8 + mappings.used / 256;
    }
    --mappings.loads_until_count;
    return true;
}

// The kernel joins neighbours that have the same access and consecutive parts of one file. The price is that
// the plugin's code and constants become writable. Other threads see the same bytes throughout.
void economise_mappings(Range image, const std::vector<Range>& segments) {
    Mappings& mappings = lasting<Mappings>();
    const uintptr_t start = page_of(image.begin);
    const size_t size = page_of(image.end - 1) + page_size() - start;
    if (mappings.used <= mappings.limit / 8 || size > largest_merged || !files_may_be_any_size())
        return;
    if (mappings.file < 0)
        mappings.file = open_file_for_merging();
    // Not through the C library, where a sanitizer would object to the gaps between variables.
    const auto copy = [&](Range part) {
        const size_t length = part.end - part.begin;
        return syscall(SYS_pwrite64, mappings.file, part.begin, length, part.begin) ==
               static_cast<long>(length);
    };
    if (!std::all_of(segments.begin(), segments.end(), copy))
        return;
    // NOLINTNEXTLINE(bugprone-unused-return-value): if it is refused, the loader's mappings stay.
    mmap(pointer_to<void>(start), size, any_access, MAP_PRIVATE | MAP_FIXED, mappings.file,
         static_cast<off_t>(start));
}

} // namespace detail
} // namespace livecpp
