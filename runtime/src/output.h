// The host's standard streams.
#ifndef LIVECPP_OUTPUT_H
#define LIVECPP_OUTPUT_H

namespace livecpp {
namespace detail {

/// Both -1 to leave the output where it goes.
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

void flush_output();
void buffer_stdout_by_line();

/// Releases the standard streams' locks that abandoned code held on this thread.
void unlock_streams();

} // namespace detail
} // namespace livecpp

#endif
