// The host's executable and DLLs, other than plugins.
#ifndef LIVECPP_WINDOWS_LIBRARIES_H
#define LIVECPP_WINDOWS_LIBRARIES_H

#include <cstdint>
#include <vector>

namespace livecpp {
namespace detail {

struct Library {
    uintptr_t image;
    /// It lies in the Windows folder.
    bool is_of_windows;
    /// It is part of Windows, or the C or C++ library.
    bool is_standard;
};

/// The executable first, and Windows' own last.
std::vector<Library> current_libraries();

} // namespace detail
} // namespace livecpp

#endif
