// Collects a value's text and keeps it within limits.
#include "printer.h"

#include <cerrno>
#include <cstdio>
#include <string>

extern "C" void livecpp_report_value(const char* text, std::size_t size);

namespace livecpp {
namespace values {

constexpr std::size_t max_items = 100;
constexpr std::size_t max_depth = 10;
constexpr std::size_t max_bytes = 8000;

class Printer {
public:
    explicit Printer(Erased value) { value.format(*this, value.address); }

    std::string text;
    std::size_t depth = 0;
};

namespace {

// Formatting may set errno, which the next line expects to find as the value's expression left it.
struct KeptErrno {
    ~KeptErrno() { errno = number; }
    const int number = errno;
};

} // namespace

void report(Erased value) {
    const KeptErrno kept;
    const Printer printer(value);
    livecpp_report_value(printer.text.data(), printer.text.size());
}

void print(const char* label, Erased value) {
    const KeptErrno kept;
    std::printf("%s%s\n", label, Printer(value).text.c_str());
}

void write(Printer& printer, const char* text) { printer.text += text; }

bool is_full(const Printer& printer) { return printer.text.size() >= max_bytes; }

void write_cut(Printer& printer, std::size_t count) {
    printer.text += count == unknown_count ? "..." : "... " + std::to_string(count) + " more";
}

List::List(Printer& printer, std::size_t count) : printer_(printer), count_(count), shown_(0), cut_(false) {
    ++printer_.depth;
    write(printer_, "{");
}

bool List::next() {
    write(printer_, shown_ == 0 ? " " : ", ");
    cut_ = shown_ == max_items || printer_.depth > max_depth || is_full(printer_);
    if (cut_) {
        write_cut(printer_, count_ != unknown_count && count_ > shown_ ? count_ - shown_ : unknown_count);
        return false;
    }
    ++shown_;
    return true;
}

void List::close() {
    write(printer_, shown_ == 0 && !cut_ ? "}" : " }");
    --printer_.depth;
}

} // namespace values
} // namespace livecpp
