// What glibc's streams do in their own way.
#include "../output.h"
#include "../posix/system.h"

#include <cstdio>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

int stdout_buffering() {
    if (__flbf(stdout) != 0)
        return _IOLBF;
    if (__fbufsize(stdout) == 0) // not used yet
        return isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF;
    return __fbufsize(stdout) == 1 ? _IONBF : _IOFBF;
}

int open_output_file() { return memfd_create("livecpp-output", MFD_CLOEXEC); }

void unlock_streams() {
    struct GlibcLock {
        int word;
        int depth;
    };
    for (FILE* stream : {stdin, stdout, stderr}) {
        if (ftrylockfile(stream) != 0)
            continue;
        for (int depth = static_cast<const GlibcLock*>(stream->_lock)->depth; depth > 1; --depth)
            funlockfile(stream);
        funlockfile(stream);
    }
}

} // namespace detail
} // namespace livecpp
