// The filter with Reactor. Each `if` is decided here, and only `For` is left in the routine.
#include "pipeline.h"

using namespace livecpp::reactor;

RoutineT<Filter> specialise(const Stages& stages, Level level) {
    FunctionT<Filter> function;
    const Pointer<Byte4> in = function.Arg<0>();
    const Pointer<Byte4> out = function.Arg<1>();
    For(Long i = 0, i < function.Arg<2>(), i++) {
        Float4 pixel = Float4(in[i]);
        Float4 colour = pixel;
        if (stages.swaps_red_and_blue)
            colour = colour.zyxw;
        if (stages.exposure != 1)
            colour *= stages.exposure;
        if (stages.contrast != 1)
            colour = (colour - 128) * stages.contrast + 128;
        if (stages.saturation != 1) {
            const Float4 parts = colour * Float4(0.299F, 0.587F, 0.114F, 0);
            const Float4 grey = parts.xxxx + parts.yyyy + parts.zzzz;
            colour = (colour - grey) * stages.saturation + grey;
        }
        if (stages.levels != 0) {
            const float step = 255 / static_cast<float>(stages.levels - 1);
            colour = Round(colour / step) * step;
        }
        if (stages.inverts)
            colour = 255 - colour;
        pixel.xyz = colour + 0.5F;
        out[i] = Byte4(pixel); // which saturates
    }
    return function("filter", level);
}
