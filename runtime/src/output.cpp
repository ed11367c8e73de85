// Switches the standard streams to the prompt for the length of a job.
#include "output.h"

#include <cstdio>
#include <fcntl.h>
#include <iostream>
#include <stdio_ext.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

int stdout_buffering() {
    if (__flbf(stdout) != 0)
        return _IOLBF;
    if (__fbufsize(stdout) == 0) // not used yet
        return isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF;
    return __fbufsize(stdout) == 1 ? _IONBF : _IOFBF;
}

void set_stdout_buffering(int mode) {
    // Given no buffer, glibc would keep the single byte of an unbuffered stream.
    static char buffer[BUFSIZ];
    std::setvbuf(stdout, mode == _IONBF ? nullptr : buffer, mode, sizeof buffer);
}

/// Matters in a host that has called sync_with_stdio(false). Returns the earlier setting.
bool set_buffered(std::ostream& stream, bool buffered) {
    const auto earlier = stream.setf(buffered ? std::ios::fmtflags() : std::ios::unitbuf, std::ios::unitbuf);
    return (earlier & std::ios::unitbuf) == 0;
}

int replace_descriptor(int descriptor, int replacement) {
    const int original = replacement < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (original >= 0)
        dup2(replacement, descriptor);
    return original;
}

void restore_descriptor(int descriptor, int original) {
    if (original < 0)
        return;
    dup2(original, descriptor);
    close(original);
}

} // namespace

CapturedOutput::CapturedOutput(OutputPipes pipes)
    : buffering(stdout_buffering()), cout_was_buffered(set_buffered(std::cout, false)),
      clog_was_buffered(set_buffered(std::clog, false)) {
    flush_output();
    set_stdout_buffering(_IONBF);
    saved = {replace_descriptor(STDOUT_FILENO, pipes.out), replace_descriptor(STDERR_FILENO, pipes.error)};
}

CapturedOutput::~CapturedOutput() {
    flush_output();
    restore_descriptor(STDOUT_FILENO, saved.out);
    restore_descriptor(STDERR_FILENO, saved.error);
    set_stdout_buffering(buffering);
    set_buffered(std::cout, cout_was_buffered);
    set_buffered(std::clog, clog_was_buffered);
}

void flush_output() {
    std::cout.flush();
    std::clog.flush();
    std::wcout.flush();
    std::wclog.flush();
    std::fflush(stdout);
    std::fflush(stderr);
}

void buffer_stdout_by_line() { set_stdout_buffering(_IOLBF); }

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
