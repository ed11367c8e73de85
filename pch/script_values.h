// What the runtime does for the printing of a value, done for a script with no `main`.
#pragma once
#pragma GCC system_header

#ifdef _WIN32
extern "C" __declspec(dllimport) int __stdcall IsBadReadPtr(const void* address, std::size_t size);

extern "C" bool livecpp_readable(const void* address, std::size_t size) {
    return !IsBadReadPtr(address, size);
}
#else
#include <unistd.h>

// The kernel refuses to write from a bad address, where a read would fault.
extern "C" bool livecpp_readable(const void* address, std::size_t size) {
    int ends[2];
    if (size == 0 || pipe(ends) != 0)
        return size == 0;
    const char* first = static_cast<const char*>(address);
    const bool is_readable = write(ends[1], first, 1) == 1 && write(ends[1], first + size - 1, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return is_readable;
}
#endif

extern "C" void livecpp_report_value(const char* text, std::size_t size) {
    std::cout << LIVECPP_VALUE_LABEL << std::string(text, size) << std::endl;
}
