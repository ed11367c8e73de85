// Reserves pages near a module, and fills them.
#include "install.h"

#include "lasting.h"
#include "threads.h"

#include <livecpp/livecpp.h>

#include <algorithm>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

/// No system has larger pages.
const uintptr_t image_alignment = 64U << 10U;
/// Half of what a 32-bit displacement reaches. The other half is for the module itself.
const uintptr_t image_reach = 1U << 30U;

struct Images {
    Mutex mutex;
    std::vector<Range> reserved;
    std::vector<Range> placed;
    std::atomic<uint64_t> installs{0};
};

uintptr_t rounded_to_image(uintptr_t size) { return (size + image_alignment - 1) & ~(image_alignment - 1); }

/// Below the module if there is room, since an executable's heap grows upwards from it.
uintptr_t allocate_near(uintptr_t module, size_t size) {
    module = rounded_to_image(module);
    for (uintptr_t distance = size; distance < std::min(module, image_reach); distance += image_alignment)
        if (allocate_pages_at(module - distance, size))
            return module - distance;
    for (uintptr_t distance = image_reach - size; distance > 0; distance -= image_alignment)
        if (allocate_pages_at(module + distance, size))
            return module + distance;
    return 0;
}

} // namespace

/// A runtime that lacks this knows neither `reserve` nor `install`.
extern "C" LIVECPP_EXPORT void livecpp_installs_images() {}

Writer reserve_pages(Reader& request) {
    const uintptr_t module = request.number();
    const size_t size = rounded_to_image(request.number());
    const uintptr_t start = size == 0 || size > image_reach ? 0 : allocate_near(module, size);
    Images& images = lasting<Images>();
    const Lock lock(images.mutex);
    if (start != 0)
        images.reserved.push_back({start, start + size});
    Writer answer(Reply::answer);
    answer.number(start).number(images.installs);
    return answer;
}

Image read_image(Reader& reader) {
    return Image{reader.number(), reader.text(), reader.number(), {reader.number(), reader.number()}};
}

void count_install() { ++lasting<Images>().installs; }

bool place_image(const Image& image) {
    Images& images = lasting<Images>();
    const Lock lock(images.mutex);
    const auto fits = [&](const Range& pages) {
        return pages.begin == image.start &&
               std::max<uint64_t>(image.bytes.size(), image.code_size) <= pages.end - pages.begin;
    };
    const auto pages = std::find_if(images.reserved.begin(), images.reserved.end(), fits);
    if (pages == images.reserved.end())
        return false;
    std::memcpy(pointer_to<void>(image.start), image.bytes.data(), image.bytes.size());
    if (!protect_pages(image.start, image.code_size, Access::execute))
        return false;
    if (image.unwinding.begin != image.unwinding.end)
        register_unwinding(image);
    images.placed.push_back(*pages);
    images.reserved.erase(pages);
    return true;
}

bool is_in_image(uintptr_t address) {
    Images& images = lasting<Images>();
    const Lock lock(images.mutex);
    return std::any_of(images.placed.begin(), images.placed.end(),
                       [&](const Range& pages) { return pages.contains(address); });
}

std::string find_calls_under_way(const std::vector<Range>& functions) {
    struct Search {
        const std::vector<Range>& functions;
        std::string marks;
        char mark;
    } search = {functions, std::string(functions.size(), '0'), '1'};
    // A function's own address is a pointer to it, and no call.
    const auto note = [](uintptr_t address, void* state) {
        Search& found = *static_cast<Search*>(state);
        for (size_t index = 0; index < found.functions.size(); ++index)
            if (found.functions[index].begin < address && address < found.functions[index].end)
                found.marks[index] = found.mark;
    };
    if (functions.empty())
        return {};
    visit_other_stacks(note, &search);
    search.mark = '2';
    for (const uintptr_t address : return_addresses())
        note(address, &search);
    return search.marks;
}

} // namespace detail
} // namespace livecpp
