// Not part of the build. Start `host-example --script host-example/script.cpp`, then edit this and save.
#include "scene.h"

// Called for every frame. Each version's variables start afresh, so what must last lives in the scene.
void update(float /*seconds*/) {
    if (getObjects().size() < 3)
        addObject(0, 0).push(9 - 8 * static_cast<float>(getObjects().size()), 4);
    for (Object& object : getObjects())
        object.set_sides(5).colorize(object.x() < 0 ? 1 : 0, 1, 0);
}
