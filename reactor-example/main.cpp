// Filters a binary PPM image with the stages that the command line turns on.
#include "pipeline.h"

#include <cmath>
#include <fstream>
#include <iostream>
#include <limits>
#include <vector>

namespace {

const char* const usage = "usage: reactor-example IN.ppm OUT.ppm [swap] [exposure=X] [contrast=X] "
                          "[saturation=X] [levels=N] [invert] [generic|quick] [source]";

struct Image {
    int64_t width = 0;
    int64_t height = 0;
    std::vector<uint8_t> pixels;
};

[[noreturn]] void fail(const std::string& message) {
    std::cerr << message << '\n';
    std::exit(2);
}

int read_number(std::istream& file) {
    while ((file >> std::ws).peek() == '#')
        file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    int number = 0;
    file >> number;
    return number;
}

Image read_image(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        fail("cannot open " + path);
    const bool is_ppm = file.get() == 'P' && file.get() == '6';
    Image image = {read_number(file), read_number(file), {}};
    if (!is_ppm || read_number(file) != 255 || image.width < 1 || image.height < 1)
        fail(path + " is not a binary PPM image (P6) with 8 bits for each channel");
    file.get();
    char pixel[4] = {};
    for (int64_t left = image.width * image.height; left > 0; --left) {
        if (!file.read(pixel, 3))
            fail(path + " ends before its last pixel");
        image.pixels.insert(image.pixels.end(), pixel, pixel + 4);
    }
    return image;
}

void write_image(const std::string& path, const Image& image) {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << image.width << ' ' << image.height << "\n255\n";
    for (size_t i = 0; i < image.pixels.size(); i += 4)
        file.write(reinterpret_cast<const char*>(&image.pixels[i]), 3);
    if (!file.flush())
        fail("cannot write " + path);
}

void turn_on(Stages& stages, const std::string& word) {
    const std::string name = word.substr(0, word.find('=') + 1);
    char* end = nullptr;
    const float value = std::strtof(word.c_str() + name.size(), &end);
    const bool has_value = *end == '\0' && word != name && std::isfinite(value);
    if (word == "swap")
        stages.swaps_red_and_blue = true;
    else if (word == "invert")
        stages.inverts = true;
    else if (has_value && name == "exposure=")
        stages.exposure = value;
    else if (has_value && name == "contrast=")
        stages.contrast = value;
    else if (has_value && name == "saturation=")
        stages.saturation = value;
    else if (has_value && name == "levels=" && value >= 2 && value <= 255)
        stages.levels = static_cast<int>(value);
    else
        fail("cannot use `" + word + "`\n" + usage);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 3)
        fail(usage);
    Stages stages;
    std::string way;
    bool shows_source = false;
    for (const std::string& word : std::vector<std::string>(argv + 3, argv + argc)) {
        if (word == "generic" || word == "quick")
            way = word;
        else if (word == "source")
            shows_source = true;
        else
            turn_on(stages, word);
    }

    Image image = read_image(argv[1]);
    uint8_t* pixels = image.pixels.data();
    if (way == "generic") {
        filter_generic(stages, pixels, pixels, image.width * image.height);
    } else {
        using livecpp::reactor::Level;
        const auto filter = specialise(stages, way == "quick" ? Level::quick : Level::optimised);
        if (!filter)
            return 1;
        if (shows_source)
            std::cout << filter->source();
        filter(pixels, pixels, image.width * image.height);
    }
    write_image(argv[2], image);
}
