// The top rows of the terminal. A scroll region keeps the prompt and its output below them.
#pragma once

#include <chrono>
#include <string>
#include <sys/types.h>
#include <vector>

class Screen {
public:
    struct Size {
        int columns = 0, rows = 0;
    };

    Screen();
    ~Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;

    bool has_prompt() const { return has_prompt_; }
    bool is_colored() const { return is_colored_; }

    /// Call before each frame. Returns the room for it, which has no rows if there is nowhere to draw.
    Size measure();
    /// Takes as many rows as `measure` allowed.
    void show(const std::vector<std::string>& rows);

private:
    void release();
    void send(const std::string& text) const;

    bool has_prompt_, is_colored_;
    int terminal_ = -1;
    pid_t owner_ = -1; // The process group that we draw for.
    Size terminal_size_;
    bool was_resized_ = false;
    std::vector<std::string> shown_;
    std::chrono::steady_clock::time_point shown_at_;
};
