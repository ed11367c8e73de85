// The example's own console, which needs no prompt: `host-example --console [PATH_TO_LIVECPP]`.
// A program with a window would use its text editor and its log pane where this uses stdin and stdout.
#pragma once

#include <livecpp/livecpp.h>

#include <string>

class LineConsole {
public:
    explicit LineConsole(const std::string& livecpp) : console_(livecpp) {}

    /// Call once a frame. Returns false when the input has ended and all of it has run.
    bool update();

private:
    void read_input();

    livecpp::Console console_;
    std::string input_;
    bool input_has_ended_ = false;
    bool is_waiting_ = false;
};
