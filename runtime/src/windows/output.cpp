// Switches the standard streams to the prompt for the length of a job.
#include "../output.h"

#include "system.h"

#include <cstdio>
#include <fcntl.h>
#include <io.h>
#include <iostream>

namespace livecpp {
namespace detail {
namespace {

/// The C library cannot be asked how a stream is buffered, and has no buffering by line.
bool stdout_stays_unbuffered = false;
/// Those of stdout and stderr, which the host may have kept.
HANDLE standard_handles[2];

DWORD standard_handle_name(const FILE* stream) {
    return stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE;
}

int redirect_stream(FILE* stream, int replacement) {
    // A program with no console starts with its streams closed.
    if (replacement < 0 || (_fileno(stream) < 0 && !std::freopen("NUL", "w", stream)))
        return -1;
    const int original = _dup(_fileno(stream));
    if (original < 0)
        return -1;
    HANDLE& handle = standard_handles[stream == stdout ? 0 : 1];
    handle = GetStdHandle(standard_handle_name(stream));
    // _dup2 would close it. Under a debugger, the attempt raises an exception.
    if (IsDebuggerPresent() != 0 ||
        SetHandleInformation(handle, HANDLE_FLAG_PROTECT_FROM_CLOSE, HANDLE_FLAG_PROTECT_FROM_CLOSE) == 0)
        handle = nullptr;
    _dup2(replacement, _fileno(stream));
    if (handle)
        SetHandleInformation(handle, HANDLE_FLAG_PROTECT_FROM_CLOSE, 0);
    SetStdHandle(standard_handle_name(stream),
                 pointer_to<void>(static_cast<uintptr_t>(_get_osfhandle(_fileno(stream)))));
    return original;
}

void restore_stream(FILE* stream, int original) {
    if (original < 0)
        return;
    _dup2(original, _fileno(stream));
    _close(original);
    HANDLE kept = standard_handles[stream == stdout ? 0 : 1];
    SetStdHandle(standard_handle_name(stream),
                 kept ? kept : pointer_to<void>(static_cast<uintptr_t>(_get_osfhandle(_fileno(stream)))));
}

} // namespace

CapturedOutput::CapturedOutput(OutputPipes pipes)
    : buffering(stdout_stays_unbuffered || _fileno(stdout) < 0 || _isatty(_fileno(stdout)) != 0 ? _IONBF
                                                                                                : _IOFBF),
      cout_was_buffered(set_buffered(std::cout, false)), clog_was_buffered(set_buffered(std::clog, false)) {
    flush_output();
    saved = {redirect_stream(stdout, pipes.out), redirect_stream(stderr, pipes.error)};
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::setvbuf(stderr, nullptr, _IONBF, 0);
}

CapturedOutput::~CapturedOutput() {
    flush_output();
    restore_stream(stdout, saved.out);
    restore_stream(stderr, saved.error);
    std::setvbuf(stdout, nullptr, buffering, BUFSIZ);
    set_buffered(std::cout, cout_was_buffered);
    set_buffered(std::clog, clog_was_buffered);
}

int open_output_file() {
    wchar_t folder[MAX_PATH + 1] = {};
    wchar_t path[MAX_PATH] = {};
    if (GetTempPathW(MAX_PATH + 1, folder) == 0 || GetTempFileNameW(folder, L"lcp", 0, path) == 0)
        return -1;
    return _wopen(path, _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_SHORT_LIVED | _O_NOINHERIT);
}

std::string read_output_file(int file) {
    std::string all;
    if (file < 0 || _lseek(file, 0, SEEK_SET) != 0)
        return all;
    char chunk[16384];
    for (int size = 0; (size = _read(file, chunk, sizeof chunk)) > 0;)
        all.append(chunk, static_cast<size_t>(size));
    return all;
}

void close_descriptor(int descriptor) {
    if (descriptor >= 0)
        _close(descriptor);
}

// The host is given no read ends: a write to a broken pipe merely fails here.
bool discard_output(int) { return false; }

void buffer_stdout_by_line() {
    stdout_stays_unbuffered = true;
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::setvbuf(stderr, nullptr, _IONBF, 0);
}

// The C library does not say where its locks are, but each names the thread that holds it.
void unlock_streams() {
    const uintptr_t library = image_at(reinterpret_cast<uintptr_t>(stdout));
    if (library == 0 || library == reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)))
        return;
    for (const IMAGE_SECTION_HEADER& section : sections_of(library)) {
        const size_t size =
            (section.Characteristics & IMAGE_SCN_MEM_WRITE) != 0 ? section.Misc.VirtualSize : 0;
        for (size_t offset = 0; offset + sizeof(CRITICAL_SECTION) <= size; offset += sizeof(void*)) {
            auto* lock = pointer_to<CRITICAL_SECTION>(library + section.VirtualAddress + offset);
            if (reinterpret_cast<uintptr_t>(lock->OwningThread) != GetCurrentThreadId() ||
                lock->RecursionCount > 64)
                continue;
            for (LONG depth = lock->RecursionCount; depth > 0; --depth)
                LeaveCriticalSection(lock);
        }
    }
}

} // namespace detail
} // namespace livecpp
