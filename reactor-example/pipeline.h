// An image filter whose stages are each optional. It is written twice: in plain C++, and with Reactor.
#pragma once

#include <livecpp/reactor.h>

/// The stages, in order. Each one's default turns it off.
struct Stages {
    bool swaps_red_and_blue = false;
    float exposure = 1;
    float contrast = 1;
    float saturation = 1;
    /// From 2 to 255 for each channel.
    int levels = 0;
    bool inverts = false;
};

/// Pixels are four bytes: red, green, blue, and an alpha that is left alone.
using Filter = void(const uint8_t* in, uint8_t* out, int64_t pixels);

/// Asks about every stage at every pixel.
void filter_generic(const Stages& stages, const uint8_t* in, uint8_t* out, int64_t pixels);

/// Asks once, and makes code that has only the stages that are on.
livecpp::reactor::RoutineT<Filter>
specialise(const Stages& stages, livecpp::reactor::Level level = livecpp::reactor::Level::optimised);
