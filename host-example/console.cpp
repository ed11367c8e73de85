// Each line of input is a submission. The scene keeps moving while it compiles.
#include "console.h"

#include <iostream>
#include <poll.h>
#include <unistd.h>

bool LineConsole::update() {
    read_input();

    int status = 0;
    if (console_.try_get_exit_status(status)) {
        is_waiting_ = false;
        std::cout << console_.new_compiler_output();
        if (status == 0) {
            const livecpp::Console::Result result = console_.load(/*capture_output=*/true);
            std::cout << result.output << result.value << (result.value.empty() ? "" : "\n");
        }
    }
    std::cout << console_.new_compiler_output() << std::flush;

    const size_t line_end = input_.find('\n');
    if (!is_waiting_ && line_end != std::string::npos) {
        is_waiting_ = console_.submit(input_.substr(0, line_end));
        input_.erase(0, line_end + 1);
    }
    if (is_waiting_ || !input_has_ended_ || !input_.empty())
        return true;
    std::cout << console_.clean_up(/*capture_output=*/true).output << console_.new_compiler_output();
    return false;
}

void LineConsole::read_input() {
    pollfd input = {STDIN_FILENO, POLLIN, 0};
    if (input_has_ended_ || poll(&input, 1, 0) <= 0)
        return;
    char chunk[4096];
    const ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    input_has_ended_ = size <= 0;
    if (!input_has_ended_)
        input_.append(chunk, size);
    else if (!input_.empty() && input_.back() != '\n')
        input_ += '\n';
}
