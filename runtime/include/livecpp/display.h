// Shows pictures and HTML in a Jupyter notebook. Anywhere else, each call prints one line in their place.
#ifndef LIVECPP_DISPLAY_H
#define LIVECPP_DISPLAY_H

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace livecpp {
namespace detail {

inline std::string base64(const std::string& bytes) {
    const char* const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t start = 0; start < bytes.size(); start += 3) {
        const std::size_t left = bytes.size() - start;
        unsigned long group = 0;
        for (std::size_t index = 0; index < 3; ++index)
            group = group << 8U | (index < left ? static_cast<unsigned char>(bytes[start + index]) : 0U);
        for (std::size_t index = 0; index < 4; ++index)
            text += index <= left ? digits[group >> (18 - 6 * index) & 63U] : '=';
    }
    return text;
}

} // namespace detail

/// `media_type` is one such as "image/jpeg". `data` is what a file of that type would hold.
inline void display(const std::string& media_type, const std::string& data) {
    const char* const marker = std::getenv("LIVECPP_DISPLAY");
    const auto has = [&](const char* part) { return media_type.find(part) != std::string::npos; };
    const bool is_text = has("text/") || has("xml") || has("json") || has("javascript");
    const std::string text =
        marker ? marker + media_type + "\n" + (is_text ? data : detail::base64(data)) + marker
               : "[" + media_type + ", " + std::to_string(data.size()) + " bytes]\n";
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

inline void display_html(const std::string& html) { display("text/html", html); }

inline void display_svg(const std::string& svg) { display("image/svg+xml", svg); }

/// The bytes of a PNG file.
inline void display_png(const void* bytes, std::size_t size) {
    display("image/png", std::string(static_cast<const char*>(bytes), size));
}

} // namespace livecpp

#endif
