// Loads and finds things with Windows' loader, which has no search over all modules of its own.
#include "../loader.h"

#include "../lasting.h"
#include "../modules.h"
#include "../threads.h"
#include "libraries.h"
#include "link_table.h"
#include "stand_ins.h"

#include <algorithm>
#include <psapi.h>
#include <unordered_map>

namespace livecpp {
namespace detail {
namespace {

struct Loaded {
    Mutex mutex;
    std::vector<Library> libraries;
    /// For each name, what the first plugin with it exports.
    std::unordered_map<std::string, uintptr_t> plugin_exports;
};

std::atomic<bool> libraries_have_changed(true);

std::wstring lower_case(std::wstring text) {
    std::transform(text.begin(), text.end(), text.begin(), towlower);
    return text;
}

Library describe_library(HMODULE module) {
    wchar_t text[MAX_PATH] = {};
    GetWindowsDirectoryW(text, MAX_PATH);
    const std::wstring windows = lower_case(text) + L'\\';
    GetModuleFileNameW(module, text, MAX_PATH);
    const std::wstring path = lower_case(text);
    const bool is_of_windows =
        module != GetModuleHandleW(nullptr) && path.compare(0, windows.size(), windows) == 0;
    bool is_standard = is_of_windows;
    for (const wchar_t* name : {L"\\libstdc++", L"\\libc++", L"\\libgcc_s", L"\\libunwind",
                                L"\\libwinpthread", L"\\msvcp", L"\\vcruntime"})
        is_standard |= path.find(name, path.rfind(L'\\')) != std::wstring::npos;
    return {reinterpret_cast<uintptr_t>(module), is_of_windows, is_standard};
}

std::vector<Library> list_libraries() {
    std::vector<HMODULE> modules;
    for (DWORD size = 256 * sizeof(HMODULE); size > modules.size() * sizeof(HMODULE);) {
        modules.resize(size / sizeof(HMODULE));
        K32EnumProcessModules(GetCurrentProcess(), modules.data(), size, &size);
    }
    std::vector<Library> libraries;
    for (HMODULE module : modules)
        if (module && !plugin_at(reinterpret_cast<uintptr_t>(module)))
            libraries.push_back(describe_library(module));
    const auto of_windows = std::stable_partition(libraries.begin(), libraries.end(),
                                                  [](Library it) { return !it.is_of_windows; });
    // The first is ntdll, which has its own versions of some of the C library.
    std::rotate(of_windows, of_windows + (of_windows == libraries.end() ? 0 : 1), libraries.end());
    return libraries;
}

void watch_libraries() {
    using Notice = void(ULONG, const void*, void*);
    auto* watch =
        system_function<LONG(ULONG, Notice*, void*, void**)>(L"ntdll.dll", "LdrRegisterDllNotification");
    void* cookie = nullptr;
    watch(0, [](ULONG, const void*, void*) { libraries_have_changed = true; }, nullptr, &cookie);
}

void note_exports(uintptr_t image) {
    const IMAGE_DATA_DIRECTORY& directory =
        headers_of(image).OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
    if (directory.Size == 0)
        return;
    const auto& table = *pointer_to<IMAGE_EXPORT_DIRECTORY>(image + directory.VirtualAddress);
    const Lock lock(lasting<Loaded>().mutex);
    for (size_t index = 0; index < table.NumberOfNames; ++index) {
        const char* name =
            pointer_to<char>(image + pointer_to<uint32_t>(image + table.AddressOfNames)[index]);
        const size_t number = pointer_to<uint16_t>(image + table.AddressOfNameOrdinals)[index];
        lasting<Loaded>().plugin_exports.emplace(
            name, image + pointer_to<uint32_t>(image + table.AddressOfFunctions)[number]);
    }
}

std::wstring full_path(const std::string& path) {
    std::wstring full(32768, L'\0');
    full.resize(GetFullPathNameW(wide(path).c_str(), static_cast<DWORD>(full.size()), &full[0], nullptr));
    return full;
}

/// Zero on failure. A DLL that is given by its path finds its neighbours.
uintptr_t load_image(const std::string& path, std::string& error) {
    const bool is_path = path.find_first_of("/\\") != std::string::npos;
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE module = is_path ? LoadLibraryExW(full_path(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH)
                             : LoadLibraryW(wide(path).c_str());
    if (!module)
        error = path + ": " + last_error();
    SetThreadErrorMode(mode, nullptr);
    return reinterpret_cast<uintptr_t>(module);
}

/// Zero on failure.
uintptr_t load_and_settle(const std::string& path, std::string& error) {
    if (!move_near_host(wide(path))) {
        error = path + ": " + last_error();
        return 0;
    }
    const uintptr_t image = load_image(path, error);
    if (image == 0)
        return 0;
    install_stand_ins(image);
    if (!settle_links(image)) {
        error =
            "it uses a variable that lies over 2 GB away; declare a DLL's variable __declspec(dllimport), "
            "and let the host run without mandatory address randomisation";
        return 0;
    }
    note_exports(image);
    return image;
}

} // namespace

std::vector<Library> current_libraries() {
    static const bool is_watching = (watch_libraries(), true);
    static_cast<void>(is_watching);
    Loaded& loaded = lasting<Loaded>();
    const Lock lock(loaded.mutex);
    if (libraries_have_changed.exchange(false))
        loaded.libraries = list_libraries();
    return loaded.libraries;
}

bool open_plugin(const std::string& path, Plugin& plugin, std::string& error) {
    // The submissions of a batch share a file.
    plugin.base = reinterpret_cast<uintptr_t>(GetModuleHandleW(full_path(path).c_str()));
    if (plugin.base == 0)
        plugin.base = load_and_settle(path, error);
    if (plugin.base == 0)
        return false;
    plugin.image = {plugin.base, plugin.base + headers_of(plugin.base).OptionalHeader.SizeOfImage};
    for (const IMAGE_SECTION_HEADER& section : sections_of(plugin.base)) {
        const Range range = {plugin.base + section.VirtualAddress,
                             plugin.base + section.VirtualAddress + section.Misc.VirtualSize};
        if ((section.Characteristics & IMAGE_SCN_MEM_EXECUTE) != 0)
            widen(plugin.code, range);
        else if ((section.Characteristics & IMAGE_SCN_MEM_WRITE) != 0)
            widen(plugin.data, range);
    }
    return true;
}

bool open_library(const std::string& path, std::string& error) { return load_image(path, error) != 0; }

bool find_export(const std::string& name, uintptr_t& address) {
    for (const Library& library : current_libraries()) {
        address =
            reinterpret_cast<uintptr_t>(GetProcAddress(pointer_to<HINSTANCE__>(library.image), name.c_str()));
        if (address != 0)
            return true;
    }
    Loaded& loaded = lasting<Loaded>();
    const Lock lock(loaded.mutex);
    const auto found = loaded.plugin_exports.find(name);
    address = found == loaded.plugin_exports.end() ? 0 : found->second;
    return address != 0;
}

void* open_module(const std::string& file, std::string& error) {
    return pointer_to<void>(load_image(file, error));
}

void* find_in_module(void* module, const std::string& symbol) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(module), symbol.c_str()));
}

void close_module(void* module) { FreeLibrary(static_cast<HMODULE>(module)); }

Module module_at(uintptr_t address) {
    const uintptr_t image = image_at(address);
    if (image == 0)
        return {"?", 0};
    return {image == reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)) ? "" : path_of(image), image};
}

// A plugin reaches Windows' own through the compiler's import libraries.
std::vector<Module> loaded_modules() {
    std::vector<Module> modules;
    for (const Library& library : current_libraries())
        if (!library.is_of_windows)
            modules.push_back(module_at(library.image));
    return modules;
}

} // namespace detail
} // namespace livecpp
