// The host's standard streams.
#ifndef LIVECPP_OUTPUT_H
#define LIVECPP_OUTPUT_H

#include <iosfwd>
#include <string>

namespace livecpp {
namespace detail {

/// Descriptors of the C library. Both -1 to leave the output where it goes.
struct OutputPipes {
    int out;
    int error;
};

/// While one exists, stdout and stderr lead to the prompt's pipes and are unbuffered, which keeps
/// stdio, iostreams and write() in order.
class CapturedOutput {
public:
    explicit CapturedOutput(OutputPipes pipes);
    CapturedOutput(const CapturedOutput&) = delete;
    CapturedOutput& operator=(const CapturedOutput&) = delete;
    ~CapturedOutput();

private:
    OutputPipes saved = {-1, -1};
    int buffering;
    bool cout_was_buffered;
    bool clog_was_buffered;
};

/// Holds output. Unlike a pipe, it needs no reader while the code runs.
int open_output_file();
std::string read_output_file(int file);
void close_descriptor(int descriptor);
/// Drops what has been written to a pipe that no prompt reads any more. False once it has no writers.
bool discard_output(int pipe);

/// Matters in a host that has called sync_with_stdio(false). Returns the earlier setting.
bool set_buffered(std::ostream& stream, bool buffered);
void flush_output();
void buffer_stdout_by_line();

/// Releases the standard streams' locks that abandoned code held on this thread.
void unlock_streams();

} // namespace detail
} // namespace livecpp

#endif
