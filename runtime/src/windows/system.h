// The Windows API, with its text in UTF-8.
#ifndef LIVECPP_WINDOWS_SYSTEM_H
#define LIVECPP_WINDOWS_SYSTEM_H

#include "../address.h"

#include <string>

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
// The runtime needs Windows 7, whatever the host asks for.
#if defined(_WIN32_WINNT) && _WIN32_WINNT < 0x0601
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0601
#endif
#include <windows.h>

namespace livecpp {
namespace detail {

template <typename Row> struct Rows {
    const Row* first;
    const Row* last;
    const Row* begin() const { return first; }
    const Row* end() const { return last; }
};

std::wstring wide(const std::string& text);
std::string narrow(const std::wstring& text);
/// The system's words for the last error.
std::string last_error();

/// Null if this Windows lacks it.
template <typename Function> Function* system_function(const wchar_t* library, const char* name) {
    return pointer_to<Function>(reinterpret_cast<uintptr_t>(GetProcAddress(GetModuleHandleW(library), name)));
}

/// The host is under Wine, and its prompt is outside: paths and pipes are then those of Unix.
bool& prompt_is_outside_wine();
/// A handle for a descriptor that the host inherited from such a prompt, or null.
HANDLE handle_of_unix_descriptor(uint64_t descriptor);

/// The module that holds the address, or null. Takes no lock.
uintptr_t image_at(uintptr_t address);
const IMAGE_NT_HEADERS64& headers_of(uintptr_t image);
Rows<IMAGE_SECTION_HEADER> sections_of(uintptr_t image);
/// As the prompt would spell it.
std::string path_of(uintptr_t image);

bool is_executable(uintptr_t address);
/// Stores a value in a module, whatever the protection of its page.
bool overwrite(uintptr_t address, const void* value, size_t size);

} // namespace detail
} // namespace livecpp

#endif
