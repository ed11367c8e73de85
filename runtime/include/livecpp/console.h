// An in-app console, for a program with an editor window of its own. <livecpp/livecpp.h> includes this.
#ifndef LIVECPP_CONSOLE_H
#define LIVECPP_CONSOLE_H

#include "linkage.h"

#include <string>

namespace livecpp {

/// Compiles code in a child process and runs it on the caller's thread. Use it from one thread, and call
/// new_compiler_output() every frame. No call waits for a compiler.
class LIVECPP_API Console {
public:
    /// How to read the code that comes before the first `// global`, `// vars` or `// once` line. Any mode
    /// but `automatic` puts that comment first, so messages count it as line 1.
    enum Mode { automatic, global, vars, once };

    struct Result {
        /// If false, the reason follows through new_compiler_output().
        bool ok;
        /// What the code printed, if that was captured.
        std::string output;
        /// "(type) value", for an expression with no closing semicolon.
        std::string value;
    };

    /// `program` is the livecpp executable: a path, or a name on PATH. The first submit() starts it.
    explicit Console(const std::string& program = "livecpp");
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    /// Runs no destructors. The next console, or a prompt that attaches, finds the session.
    ~Console();

    /// Starts to compile. False while the last submission is still compiling.
    bool submit(const std::string& code, Mode mode = automatic);
    bool is_compiling();
    /// The errors, warnings and other messages since the last call.
    std::string new_compiler_output();
    /// True once for each submission, when it has been compiled. The status is 0 if it can be loaded, 1 if
    /// the code is wrong, and 2 if livecpp could not do the job.
    bool try_get_exit_status(int& status);

    /// Runs the submission that was last compiled, here and now.
    Result load(bool capture_output = false);
    /// Destroys the variables, latest first, and forgets all declarations. Fails while compiling.
    Result clean_up(bool capture_output = false);

    /// Acts as Ctrl-C does at the prompt. Any thread may call this one.
    void interrupt();

#ifdef LIVECPP_ENABLED
private:
    class State;
    State* state;
#endif
};

#ifndef LIVECPP_ENABLED
inline Console::Console(const std::string&) {}
inline Console::~Console() {}
inline bool Console::submit(const std::string&, Mode) { return false; }
inline bool Console::is_compiling() { return false; }
inline std::string Console::new_compiler_output() { return std::string(); }
inline bool Console::try_get_exit_status(int&) { return false; }
inline Console::Result Console::load(bool) { return Result(); }
inline Console::Result Console::clean_up(bool) { return Result(); }
inline void Console::interrupt() {}
#endif

} // namespace livecpp

#endif
