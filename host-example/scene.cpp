// Moves and draws the objects.
#include "scene.h"

#include "canvas.h"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace {

constexpr float full_turn = 6.2831853F;

/// Turns back an object that is heading out through a wall.
void bounce(float position, float& velocity, float wall) {
    if (std::abs(position) > wall && position * velocity > 0)
        velocity = -velocity;
}

} // namespace

std::vector<Object>& getObjects() {
    static std::vector<Object> objects;
    return objects;
}

Object& addObject(float x, float y) {
    getObjects().reserve(10000);
    return getObjects().emplace_back().translate(x, y);
}

Object& Object::translate(float x, float y) {
    x_ += x;
    y_ += y;
    return *this;
}

Object& Object::colorize(float r, float g, float b) {
    r_ = r;
    g_ = g;
    b_ = b;
    return *this;
}

Object& Object::set_speed(float speed) {
    speed_ = speed;
    return *this;
}

Object& Object::set_radius(float radius) {
    radius_ = radius;
    return *this;
}

Object& Object::set_sides(int sides) {
    sides_ = std::clamp(sides, 2, 32);
    return *this;
}

Object& Object::push(float x, float y) {
    velocity_x_ += x;
    velocity_y_ += y;
    return *this;
}

void Object::advance(float seconds) {
    angle_ = std::fmod(angle_ + speed_ * seconds, full_turn);
    bounce(x_, velocity_x_, Canvas::corner.x - radius_);
    bounce(y_, velocity_y_, Canvas::corner.y - radius_);
    translate(velocity_x_ * seconds, velocity_y_ * seconds);
}

void Object::draw() const {
    const auto vertex = [this](int index) {
        const float angle = angle_ + full_turn * static_cast<float>(index) / static_cast<float>(sides_);
        return Canvas::Point{x_ + radius_ * std::cos(angle), y_ + radius_ * std::sin(angle)};
    };
    for (int side = 0; side < sides_; ++side)
        Canvas::next_frame().line(vertex(side), vertex(side + 1), {r_, g_, b_});
}

std::string livecpp_show(const Object& object) {
    std::ostringstream text;
    text.precision(3);
    text << "{ at (" << object.x_ << ", " << object.y_ << "), color (" << object.r_ << ", " << object.g_
         << ", " << object.b_ << "), speed " << object.speed_ << " }";
    return text.str();
}
