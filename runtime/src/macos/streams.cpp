// What the streams of macOS do in their own way.
#include "../output.h"
#include "../posix/system.h"

#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

namespace livecpp {
namespace detail {

int stdout_buffering() {
    if ((stdout->_flags & __SNBF) != 0)
        return _IONBF;
    const bool is_unused = stdout->_bf._base == nullptr;
    return (stdout->_flags & __SLBF) != 0 || (is_unused && isatty(STDOUT_FILENO) != 0) ? _IOLBF : _IOFBF;
}

int open_output_file() {
    FILE* stream = std::tmpfile();
    if (!stream)
        return -1;
    const int file = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
    std::fclose(stream);
    return file;
}

void unlock_streams() {
    // How often a lock is held cannot be read, but unlocking one that is not held does nothing.
    const int deepest = 16;
    for (FILE* stream : {stdin, stdout, stderr})
        if (ftrylockfile(stream) == 0)
            for (int depth = 0; depth < deepest; ++depth)
                funlockfile(stream);
}

} // namespace detail
} // namespace livecpp
