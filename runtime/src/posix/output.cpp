// Switches the standard streams to the prompt for the length of a job.
#include "../output.h"

#include "system.h"

#include <cstdio>
#include <fcntl.h>
#include <iostream>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

void set_stdout_buffering(int mode) {
    // Given no buffer, glibc would keep the single byte of an unbuffered stream.
    static char buffer[BUFSIZ];
    std::setvbuf(stdout, mode == _IONBF ? nullptr : buffer, mode, sizeof buffer);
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

std::string read_output_file(int file) {
    std::string all;
    char chunk[16384];
    for (ssize_t size = 0; (size = pread(file, chunk, sizeof chunk, static_cast<off_t>(all.size()))) > 0;)
        all.append(chunk, static_cast<size_t>(size));
    return all;
}

void close_descriptor(int descriptor) { close(descriptor); }

bool discard_output(int pipe) {
    char discarded[16384];
    return read(pipe, discarded, sizeof discarded) != 0;
}

void buffer_stdout_by_line() { set_stdout_buffering(_IOLBF); }

} // namespace detail
} // namespace livecpp
