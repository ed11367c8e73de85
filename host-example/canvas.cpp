// Plots dots, and spells them in UTF-8.
#include "canvas.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr int grey = 244;
/// Bounds the work for a line that reaches far outside the canvas.
constexpr float max_steps = 2000;

/// Entries 16 to 231 are a cube with six levels a side.
int in_palette(Canvas::Color color) {
    const auto level = [](float part) { return part > 0 ? std::lround(std::min(part, 1.0F) * 5) : 0; };
    return static_cast<int>(16 + 36 * level(color.r) + 6 * level(color.g) + level(color.b));
}

/// U+2800 plus a bit for each dot.
std::string braille(int dots) {
    return {'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 0x3f))};
}

} // namespace

Canvas& Canvas::next_frame() {
    static Canvas canvas;
    return canvas;
}

void Canvas::clear(int columns, int rows) {
    columns_ = columns;
    rows_ = rows;
    cells_.assign(static_cast<size_t>(columns) * rows, Cell());
    // A dot every ten units gives the eye a scale.
    for (int x = -3; x <= 3; ++x)
        for (int y = -1; y <= 1; ++y)
            plot(in_dots({10 * static_cast<float>(x), 10 * static_cast<float>(y)}), grey);
}

void Canvas::line(Point from, Point to, Color color) {
    const Point start = in_dots(from), end = in_dots(to);
    const float steps = std::ceil(std::fmin(std::hypot(end.x - start.x, end.y - start.y), max_steps)) + 1;
    const int entry = in_palette(color);
    for (int step = 0; step <= static_cast<int>(steps); ++step) {
        const float part = static_cast<float>(step) / steps;
        plot({start.x + (end.x - start.x) * part, start.y + (end.y - start.y) * part}, entry);
    }
}

std::vector<std::string> Canvas::text(bool colored) const {
    std::vector<std::string> rows(rows_);
    for (int row = 0; row < rows_; ++row) {
        std::string& text = rows[row];
        int color = -1;
        for (int column = 0; column < columns_; ++column) {
            const Cell cell = cells_[row * columns_ + column];
            if (colored && cell.dots != 0 && cell.color != color) {
                color = cell.color;
                text += "\x1b[38;5;" + std::to_string(color) + "m";
            }
            text += cell.dots == 0 ? " " : braille(cell.dots);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += color < 0 ? "" : "\x1b[m";
    }
    return rows;
}

Canvas::Point Canvas::in_dots(Point point) const {
    const Point middle = {static_cast<float>(columns_), 2 * static_cast<float>(rows_)};
    const float scale = std::min((middle.x - 0.5F) / corner.x, (middle.y - 0.5F) / corner.y);
    return {middle.x + point.x * scale, middle.y - point.y * scale};
}

void Canvas::plot(Point dot, int color) {
    // Written so that NaN is outside too.
    const bool is_inside = dot.x >= 0 && dot.x < 2 * static_cast<float>(columns_) && dot.y >= 0 &&
                           dot.y < 4 * static_cast<float>(rows_);
    if (!is_inside)
        return;
    static const int bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    const int x = static_cast<int>(dot.x), y = static_cast<int>(dot.y);
    Cell& cell = cells_[y / 4 * columns_ + x / 2];
    cell.dots |= bits[y % 4][x % 2];
    cell.color = color;
}
