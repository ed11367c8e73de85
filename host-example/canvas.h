// Turns lines in the scene into rows of text. A Braille character holds 2 by 4 dots, in one colour.
#pragma once

#include <string>
#include <vector>

class Canvas {
public:
    struct Point {
        float x, y;
    };
    struct Color {
        float r, g, b;
    };

    /// The scene's top right. The whole scene fits the canvas, whatever its size.
    static constexpr Point corner = {30, 10};

    static Canvas& next_frame();

    void clear(int columns, int rows);
    void line(Point from, Point to, Color color);
    std::vector<std::string> text(bool colored) const;

private:
    struct Cell {
        int dots = 0;
        int color = 0; // In the terminal's palette of 256.
    };

    Point in_dots(Point point) const;
    void plot(Point dot, int color);

    int columns_ = 0, rows_ = 0;
    std::vector<Cell> cells_;
};
