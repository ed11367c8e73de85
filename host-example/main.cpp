// A small program to try livecpp on: `livecpp repl host-example`. scene.h lists what it offers.
#include "canvas.h"
#include "console.h"
#include "scene.h"
#include "screen.h"

#include <livecpp/livecpp.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <thread>

namespace {

constexpr std::chrono::milliseconds frame_time(33);
constexpr std::chrono::microseconds poll_interval(500);

/// The prompt finds this by name: `time_scale = 0.1;` is slow motion. `used` stops an optimiser folding it.
__attribute__((used)) float time_scale = 1;

std::atomic<bool> is_running(true);
std::optional<LineConsole> console;

void advance_and_draw(Screen& screen);

} // namespace

int main(int count, char** words) {
    if (count > 1 && words[1] == std::string("--console"))
        console.emplace(count > 2 ? words[2] : "livecpp");
    // After each save of the file, poll() swaps the new function in.
    livecpp::Script::Function<void(float)> update;
    if (count > 2 && words[1] == std::string("--script"))
        update = livecpp::Script(words[2]).function<void(float)>("update");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        std::signal(signal, [](int) { is_running = false; });
    Screen screen;
    long frames = 0;
    const auto guard = livecpp::expose("frames", frames);

    while (is_running && (!console || console->update())) {
        const auto next_frame = std::chrono::steady_clock::now() + frame_time;
        if (update)
            update(std::chrono::duration<float>(frame_time).count());
        advance_and_draw(screen);
        ++frames;
        do {
            // Submissions run here, between frames, so the scene needs no lock.
            livecpp::poll();
            std::this_thread::sleep_for(poll_interval);
        } while (is_running && std::chrono::steady_clock::now() < next_frame);
    }
}

namespace {

const char* suggestion(size_t objects) {
    if (objects == 0)
        return "addObject(1, 2).colorize(1, 0, 0);";
    if (objects == 1)
        return "for (int i : {-9, 4, 9}) addObject(i, 0).set_sides(4).push(i, 5);";
    return "for (auto& o : getObjects()) o.colorize(1, drand48(), 0);";
}

/// The rule under the scene.
std::string caption(const Screen& screen, size_t columns) {
    const size_t objects = getObjects().size();
    std::string words = " " + std::to_string(objects) + (objects == 1 ? " object" : " objects") + " | ";
    words += screen.has_prompt() || console ? suggestion(objects)
                                            : "Ctrl-C quits; run `livecpp repl` on this program to add some";
    words += " ";
    if (words.size() >= columns)
        words.erase(words.find('|'));
    std::string rule = "─" + words;
    for (size_t column = words.size() + 1; column < columns; ++column)
        rule += "─";
    return screen.is_colored() ? "\x1b[2m" + rule + "\x1b[m" : rule;
}

void advance_and_draw(Screen& screen) {
    for (Object& object : getObjects())
        object.advance(time_scale * std::chrono::duration<float>(frame_time).count());

    const Screen::Size room = screen.measure();
    if (room.rows == 0)
        return;
    Canvas& canvas = Canvas::next_frame();
    canvas.clear(room.columns, room.rows - 1);
    for (const Object& object : getObjects())
        object.draw();
    std::vector<std::string> rows = canvas.text(screen.is_colored());
    rows.push_back(caption(screen, room.columns));
    screen.show(rows);
}

} // namespace
