// The scene, which the prompt sees with no #include.
//
// (0, 0) is the middle. The walls are at x = -30 and 30, and at y = -10 and 10, with y pointing up.
#pragma once

#include <string>
#include <vector>

/// A spinning polygon. Calls chain: `addObject(0, 0).colorize(1, 1, 0).set_sides(5).push(8, 3);`
class Object {
public:
    Object& translate(float x, float y);
    /// Each part is from 0 to 1.
    Object& colorize(float r, float g, float b);
    /// How fast it spins, in radians a second.
    Object& set_speed(float speed);
    Object& set_radius(float radius);
    /// From 2, a line, to 32.
    Object& set_sides(int sides);
    /// Adds to its velocity, in units a second. It bounces off the walls.
    Object& push(float x, float y);

    float x() const { return x_; }
    float y() const { return y_; }

    /// The main loop calls these two for every frame. Define one at the prompt to replace it, as in
    /// `void Object::advance(float seconds) { x_ += seconds; }`, or type `.watch` and save scene.cpp.
    void advance(float seconds);
    void draw() const;

    /// What the prompt prints for an Object.
    friend std::string livecpp_show(const Object& object);

private:
    // The prompt reaches these too: `getObjects()[0].sides_`.
    float x_ = 0, y_ = 0;
    float velocity_x_ = 0, velocity_y_ = 0;
    float r_ = 0.2F, g_ = 0.6F, b_ = 1;
    float angle_ = 0, speed_ = 1;
    float radius_ = 4;
    int sides_ = 3;
};

std::vector<Object>& getObjects();

/// References to objects stay valid until there are more than 10,000.
Object& addObject(float x, float y);
