// The filter in plain C++.
#include "pipeline.h"

#include <algorithm>
#include <cmath>

void filter_generic(const Stages& stages, const uint8_t* in, uint8_t* out, int64_t pixels) {
    const Stages own = stages; // which a store to `out` cannot change
    const float step = own.levels == 0 ? 0 : 255 / static_cast<float>(own.levels - 1);
    for (int64_t i = 0; i < 4 * pixels; i += 4) {
        float red = in[i];
        float green = in[i + 1];
        float blue = in[i + 2];
        const auto each = [&](auto change) {
            red = change(red);
            green = change(green);
            blue = change(blue);
        };
        if (own.swaps_red_and_blue)
            std::swap(red, blue);
        if (own.exposure != 1)
            each([&](float value) { return value * own.exposure; });
        if (own.contrast != 1)
            each([&](float value) { return (value - 128) * own.contrast + 128; });
        if (own.saturation != 1) {
            const float grey = red * 0.299F + green * 0.587F + blue * 0.114F;
            each([&](float value) { return (value - grey) * own.saturation + grey; });
        }
        if (own.levels != 0)
            each([&](float value) { return std::nearbyint(value / step) * step; });
        if (own.inverts)
            each([](float value) { return 255 - value; });
        each([](float value) { return std::min(std::max(0.0F, value + 0.5F), 255.0F); });
        out[i] = static_cast<uint8_t>(red);
        out[i + 1] = static_cast<uint8_t>(green);
        out[i + 2] = static_cast<uint8_t>(blue);
        out[i + 3] = in[i + 3];
    }
}
