// Converts text and paths, and asks what lies at an address.
#include "system.h"

namespace livecpp {
namespace detail {

std::wstring wide(const std::string& text) {
    std::wstring result(text.size(), L'\0');
    const auto size = static_cast<int>(text.size());
    result.resize(static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, &result[0], size)));
    return result;
}

std::string narrow(const std::wstring& text) {
    std::string result(3 * text.size(), '\0');
    const auto size = static_cast<int>(text.size());
    result.resize(static_cast<size_t>(
        WideCharToMultiByte(CP_UTF8, 0, text.data(), size, &result[0], 3 * size, nullptr, nullptr)));
    return result;
}

std::string last_error() {
    const DWORD error = GetLastError();
    wchar_t words[512] = {};
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0, words, 512,
                   nullptr);
    const std::string text = narrow(words);
    return text.substr(0, text.find_last_not_of(" .\r\n") + 1) + " (error " + std::to_string(error) + ")";
}

bool& prompt_is_outside_wine() {
    static bool is_outside = false;
    return is_outside;
}

HANDLE handle_of_unix_descriptor(uint64_t descriptor) {
    auto* convert =
        system_function<LONG(int, unsigned, unsigned, HANDLE*)>(L"ntdll.dll", "wine_server_fd_to_handle");
    HANDLE handle = nullptr;
    const unsigned access = GENERIC_READ | GENERIC_WRITE | SYNCHRONIZE;
    return convert && convert(static_cast<int>(descriptor), access, 0, &handle) == 0 ? handle : nullptr;
}

uintptr_t image_at(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = {};
    VirtualQuery(pointer_to<void>(address), &region, sizeof region);
    return region.Type == MEM_IMAGE ? reinterpret_cast<uintptr_t>(region.AllocationBase) : 0;
}

const IMAGE_NT_HEADERS64& headers_of(uintptr_t image) {
    return *pointer_to<IMAGE_NT_HEADERS64>(
        image + static_cast<uintptr_t>(pointer_to<IMAGE_DOS_HEADER>(image)->e_lfanew));
}

Rows<IMAGE_SECTION_HEADER> sections_of(uintptr_t image) {
    const IMAGE_NT_HEADERS64& headers = headers_of(image);
    const auto* first = pointer_to<IMAGE_SECTION_HEADER>(
        reinterpret_cast<uintptr_t>(&headers.OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader);
    return {first, first + headers.FileHeader.NumberOfSections};
}

std::string path_of(uintptr_t image) {
    std::wstring path(32768, L'\0');
    path.resize(
        GetModuleFileNameW(pointer_to<HINSTANCE__>(image), &path[0], static_cast<DWORD>(path.size())));
    auto* to_unix = system_function<char*(const wchar_t*)>(L"kernel32.dll", "wine_get_unix_file_name");
    char* converted = prompt_is_outside_wine() ? to_unix(path.c_str()) : nullptr;
    std::string result = converted ? converted : narrow(path);
    HeapFree(GetProcessHeap(), 0, converted);
    return result;
}

} // namespace detail
} // namespace livecpp
