// Shares the terminal with a prompt in another process.
//
// Only the prompt reads the terminal, so nothing here can ask where the cursor is. Each change is one
// write, which the kernel keeps apart from the prompt's, and leaves the cursor on the text that it was on.
#include "screen.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace {

constexpr int min_rows = 5, max_rows = 20, min_columns = 20;
/// A still scene is sent again this often, in case the screen was cleared.
constexpr std::chrono::milliseconds refresh(250);

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::string control(int count, const char* command) { return "\x1b[" + std::to_string(count) + command; }
std::string up(int rows) { return control(rows, "A"); }
std::string down(int rows) { return control(rows, "B"); }
std::string to_row(int row) { return control(row, "H"); }
std::string keeping_cursor(const std::string& text) { return "\0337" + text + "\0338"; }
std::string scroll_everything() { return keeping_cursor("\x1b[r"); }

/// Moves all text down, after scrolling up whatever would not fit. A vertical tab keeps the column.
std::string insert_at_top(int rows) {
    return std::string(rows, '\v') + up(rows) + keeping_cursor(to_row(1) + control(rows, "L")) + down(rows);
}

/// Moves the text down only if the cursor is among the top rows, as it is after Ctrl-L.
std::string push_cursor_below(int rows) {
    std::string text;
    for (int row = 0; row < rows; ++row)
        text += "\x1bM";
    return text + down(rows);
}

/// For after a resize, when the terminal may have moved parts of the last frame anywhere above the cursor.
std::string erase_above_cursor(int columns) {
    return keeping_cursor(up(1) + control(columns, "G") + "\x1b[1J");
}

} // namespace

Screen::Screen()
    : has_prompt_(variable("LIVECPP_TERMINAL") == "1"), is_colored_(variable("NO_COLOR").empty()) {
    if ((!has_prompt_ && !isatty(STDOUT_FILENO)) || variable("TERM") == "dumb")
        return;
    // livecpp starts a host in a background group, which `stty tostop` would stop at its first frame.
    std::signal(SIGTTOU, SIG_IGN);
    terminal_ = open("/dev/tty", O_WRONLY | O_CLOEXEC);
    owner_ = has_prompt_ ? tcgetpgrp(terminal_) : getpgrp();
}

Screen::~Screen() { release(); }

Screen::Size Screen::measure() {
    // A background group gets no SIGWINCH, so ask every time.
    winsize size = {};
    if (terminal_ < 0 || ioctl(terminal_, TIOCGWINSZ, &size) != 0)
        return {};
    was_resized_ = terminal_size_.rows != 0 &&
                   (size.ws_col != terminal_size_.columns || size.ws_row != terminal_size_.rows);
    terminal_size_ = {size.ws_col, size.ws_row};
    const int rows = std::min(size.ws_row / 2, max_rows);
    // After Ctrl-Z the terminal is the shell's.
    if (rows < min_rows || size.ws_col < min_columns || tcgetpgrp(terminal_) != owner_) {
        release();
        return {};
    }
    // Erasing the rest of a full row would take its last character too.
    return {size.ws_col - 1, rows};
}

void Screen::show(const std::vector<std::string>& rows) {
    const auto now = std::chrono::steady_clock::now();
    if (rows == shown_ && !was_resized_ && now < shown_at_ + refresh)
        return;
    const int height = static_cast<int>(rows.size());
    std::string frame = scroll_everything();
    frame += shown_.empty() ? insert_at_top(height) : push_cursor_below(height);
    if (was_resized_)
        frame += erase_above_cursor(terminal_size_.columns);
    std::string picture = "\x1b[m" + control(height + 1, "r");
    for (int row = 0; row < height; ++row)
        picture += to_row(row + 1) + rows[row] + "\x1b[K";
    // Mode 2026 asks the terminal to show none of the steps in between.
    send("\x1b[?2026h" + frame + keeping_cursor(picture) + "\x1b[?2026l");
    shown_ = rows;
    shown_at_ = now;
}

void Screen::release() {
    if (shown_.empty())
        return;
    const int height = static_cast<int>(shown_.size());
    const std::string remove = keeping_cursor(to_row(1) + control(height, "M")) + up(height);
    send(scroll_everything() +
         (was_resized_ ? push_cursor_below(1) + erase_above_cursor(terminal_size_.columns) : remove));
    shown_.clear();
}

void Screen::send(const std::string& text) const {
    for (size_t sent = 0; sent < text.size();) {
        const ssize_t count = write(terminal_, text.data() + sent, text.size() - sent);
        if (count < 0 && errno != EINTR)
            return;
        sent += std::max<ssize_t>(count, 0);
    }
}
