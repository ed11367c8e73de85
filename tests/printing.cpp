// Shows values as the prompt does, and prints a line for each one whose text is wrong.
// It is compiled together with pch/show/*.cpp, and stands in for the runtime.
#include "../pch/prelude.h"

#include <atomic>
#include <bitset>
#include <chrono>
#include <complex>
#include <deque>
#include <fnmatch.h>
#include <forward_list>
#include <queue>
#include <sstream>
#include <stack>
#include <sys/mman.h>
#include <unistd.h>
#if __cplusplus >= 201703L
#include <any>
#include <filesystem>
#include <variant>
#endif
#if __cplusplus >= 202002L
#include <ranges>
#include <span>
#endif
#if __cplusplus > 202002L
#include <expected>
#endif

static std::string reported;

extern "C" void livecpp_report_value(const char* text, std::size_t size) { reported.assign(text, size); }

extern "C" bool livecpp_readable(const void* address, std::size_t size) {
    int ends[2];
    const bool readable = pipe(ends) == 0 && write(ends[1], address, size) == static_cast<ssize_t>(size);
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void check(int line, const std::string& pattern) {
    if (reported != pattern && fnmatch(pattern.c_str(), reported.c_str(), FNM_NOESCAPE) != 0) {
        std::printf("line %d: expected %s, got %.300s\n", line, pattern.c_str(), reported.c_str());
    }
}

// `pattern` is the text, in which `*` matches anything.
#define SHOWS(pattern, ...)                                                                                  \
    (reported = "nothing", (void)(::livecpp::detail::Show(), (__VA_ARGS__)), check(__LINE__, pattern))

struct Incomplete;
struct Limits {
    static const int undefined = 7;
};
struct Bits {
    int small : 3;
    volatile unsigned flag : 1;
};
struct Point {
    int x;
    double y;
};
struct __attribute__((packed)) Packed {
    char tag;
    int* pointer;
    Point point;
};
class Pinned {
public:
    Pinned() = default;
    Pinned(const Pinned&) = delete;
    void operator&() const = delete;
    operator bool() const { return secret != 0; }

private:
    int secret = 1;
};

static void scalars() {
    SHOWS("21", 20 + 1);
    SHOWS("-9223372036854775808", INT64_MIN);
    SHOWS("18446744073709551615", UINT64_MAX);
    SHOWS("18446744073709551616", livecpp::values::Int128{1} << 64);
    SHOWS("200", std::uint8_t{200});
    SHOWS("true", 1 < 2);
    SHOWS("1.5", 1.5);
    SHOWS("0.1", 0.1F);
    SHOWS("0.30000000000000004", 0.1 + 0.2);
    SHOWS("100000", 1e5L);
    SHOWS("-inf", -std::numeric_limits<double>::infinity());
    SHOWS("nullptr", nullptr);
    SHOWS("nullptr", static_cast<int*>(nullptr));
    SHOWS("0x10", reinterpret_cast<int*>(16));
    SHOWS("@0x*", &Point::x);
}

static void awkward_expressions() {
    Bits bits{-2, 1};
    Packed packed{};
    volatile int changing = 3;
    volatile char buffer[2] = {'a', 'b'};
    volatile Point unstable{};
    Pinned pinned;
    std::ostringstream stream;
    SHOWS("-2", bits.small);
    SHOWS("1", bits.flag);
    SHOWS("nullptr", packed.pointer);
    SHOWS("[@{]*", packed.point);
    SHOWS("3", changing);
    SHOWS("{ 'a', 'b' }", buffer);
    SHOWS("@0x*", unstable);
    SHOWS("7", Limits::undefined);
    SHOWS("0x*", scalars);
    SHOWS("0x*", &scalars);
    SHOWS("@0x*", pinned);
    SHOWS("@0x*", Pinned());
    SHOWS("@0x*", [] {});
    SHOWS("@0x*", *reinterpret_cast<Incomplete*>(&bits));
    SHOWS("nothing", stream << 1);
    SHOWS("nothing", stream.clear());
}

static void text() {
    SHOWS("'a'", 'a');
    SHOWS(R"('\'')", '\'');
    SHOWS("U'é'", U'é');
    SHOWS(R"("a\n\"é\"\\")", "a\n\"é\"\\");
    SHOWS(R"("\0\x1b\xff\xc3")", std::string("\0\x1b\xff\xc3", 4));
    SHOWS(R"("")", std::string());
    SHOWS(R"(L"é😀")", std::wstring(L"é😀"));
    SHOWS(R"(u"é😀\xd800")", u"é😀\xd800");
    SHOWS(R"("aa*a"... 98000 more)", std::string(100000, 'a'));
    SHOWS(R"("aa*a"... 3000 more)", std::string(5000, 'a').c_str());
    SHOWS("nullptr", static_cast<char*>(nullptr));
    SHOWS("0x10 <unreadable>", reinterpret_cast<const char*>(16));

    char* page =
        static_cast<char*>(mmap(nullptr, 8192, PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(page + 4096, 4096, PROT_NONE);
    std::fill_n(page, 4096, 'z');
    SHOWS(R"("zzz"...)", page + 4093);
    SHOWS(R"("zzz")", *reinterpret_cast<char(*)[3]>(page + 4093));
}

enum class Color : std::uint8_t { Red, Green = 200 };
enum Plain { first, second };
enum Letter : char { letter_a = 'a' };
enum { unnamed = 2 };
namespace library {
template <class, class> struct Holder {
    enum class Mode { Off = -1, Big = 1 << 20 };
};
} // namespace library

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): values with no name are under test.
static void enums() {
    enum class Local : bool { No };
    SHOWS("Color::Red", Color::Red);
    SHOWS("Color::Green", Color::Green);
    SHOWS("7", static_cast<Color>(7));
    SHOWS("second", second);
    SHOWS("letter_a", letter_a);
    SHOWS("98", static_cast<Letter>('b'));
    SHOWS("unnamed", unnamed);
    SHOWS("Local::No", Local::No);
    SHOWS("1", static_cast<Local>(true));
    SHOWS("Mode::Off", library::Holder<int, char>::Mode::Off);
    SHOWS("Mode::Big", library::Holder<int, char>::Mode::Big);
    SHOWS("1000", static_cast<library::Holder<int, char>::Mode>(1000));
}
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

// Endless, and iterable only when it is not const.
struct Counter {
    int at;
    Counter begin() { return *this; }
    Counter end() { return Counter{-1}; }
    int operator*() const { return at; }
    void operator++() { ++at; }
    bool operator!=(Counter other) const { return at != other.at; }
};
struct Tree : std::vector<std::shared_ptr<Tree>> {};

static void containers() {
    int grid[2][2] = {{1, 2}, {3, 4}};
    std::vector<bool> flags{true, false};
    SHOWS("{ { 1, 2 }, { 3, 4 } }", grid);
    SHOWS("{ 1, 2, 3 }", std::vector<int>{1, 2, 3});
    SHOWS("{}", std::vector<std::string>());
    SHOWS("{ true, false }", flags);
    SHOWS("true", flags[0]);
    SHOWS("{ 1, 2 }", std::array<int, 2>{{1, 2}});
    SHOWS("{ 1 }", std::forward_list<int>{1});
    SHOWS(R"({ "a" => 1, "b" => 2 })", std::map<std::string, int>{{"a", 1}, {"b", 2}});
    SHOWS("{ 1, 2 }", std::queue<int>(std::deque<int>{1, 2}));
    SHOWS("{ 1, 'a' }", std::make_pair(1, 'a'));
    SHOWS(R"({ 1, "b", {} })", std::make_tuple(1, "b", std::tuple<>()));
    SHOWS("{ 1 }", std::forward_as_tuple(1));
    SHOWS("{ 0, *, 0, ... 900 more }", std::vector<int>(1000));
    SHOWS("{ 0, 1, *, 99, ... }", Counter{0});

    auto tree = std::make_shared<Tree>();
    tree->assign(50, tree);
    SHOWS("0x* -> { 0x* -> { ... 50 more }*, ... 49 more }", tree);
    const bool is_bounded = reported.size() < 10000;
    SHOWS("true", is_bounded);
    tree->clear();
}

static void wrappers() {
    using namespace std::chrono;
    auto shared = std::make_shared<int>(5);
    std::atomic<int> atomic{4};
    SHOWS("0x* -> 5", shared);
    SHOWS("0x* -> 5", std::weak_ptr<int>(shared));
    SHOWS("expired", std::weak_ptr<int>());
    SHOWS("nullptr", std::unique_ptr<int>());
    SHOWS("0x*[0-9a-f]", std::unique_ptr<int[]>(new int[1]));
    SHOWS("0x*[0-9a-f]", std::shared_ptr<void>(shared));
    SHOWS("nullptr", std::shared_ptr<Incomplete>());
    SHOWS("5", std::ref(*shared));
    SHOWS("4", atomic);
    SHOWS("15ms", milliseconds(15));
    SHOWS("1.5s", duration<double>(1.5));
    SHOWS("2[1/60]s", duration<int, std::ratio<1, 60>>(2));
    SHOWS("1970-01-02 00:00:00.005*", system_clock::time_point(hours(24) + milliseconds(5)));
    SHOWS("3ns since epoch", steady_clock::time_point(nanoseconds(3)));
    SHOWS("(1,2)", std::complex<double>(1, 2));
    SHOWS("0101", std::bitset<4>(5));
}

namespace library {
struct Streamed : std::vector<int> {};
std::ostream& operator<<(std::ostream& out, const Streamed&) { return out << "streamed"; }
template <class T> struct Hooked {};
template <class T> std::string livecpp_show(const Hooked<T>&) { return "hooked"; }
template <class T> std::ostream& operator<<(std::ostream& out, const Hooked<T>&) { return out << "streamed"; }
struct Binary {};
std::string livecpp_show(Binary) { return std::string("a\0b", 3); }
struct Foreign {};
struct ForeignStreamed {};
enum Level { low };
enum Side { left };
std::ostream& operator<<(std::ostream& out, Level) { return out << "LOW"; }
} // namespace library
std::string livecpp_show(const library::Foreign&) { return std::string(3000, 'f'); }
std::ostream& operator<<(std::ostream& out, const library::ForeignStreamed&) { return out << "global"; }
std::ostream& operator<<(std::ostream& out, library::Side) { return out << "LEFT"; }

// Its overloads must not capture the types that convert to it.
struct Greedy {
    template <class T> Greedy(const T&) {}
};
std::string livecpp_show(const Greedy&) { return "greedy"; }
std::ostream& operator<<(std::ostream& out, const Greedy&) { return out << "greedy"; }

static void custom() {
    SHOWS("streamed", library::Streamed());
    SHOWS("{ hooked }", std::vector<library::Hooked<int>>(1));
    SHOWS("ff*f... 1000 more", library::Foreign());
    SHOWS(R"(a\0b)", library::Binary());
    SHOWS("global", library::ForeignStreamed());
    SHOWS("LOW", library::low);
    SHOWS("LEFT", library::left);
    SHOWS("greedy", Greedy(1));
}

#if defined(__clang__) || __cplusplus >= 202002L
#define NAME(field) "." #field " = "
#else
#define NAME(field) ""
#endif

static void structs() {
    struct Empty {};
    struct Nested {
        Point at;
        std::string name;
        int sides[2];
        char note[300];
        library::Streamed custom;
    };
    struct Owner {
        std::unique_ptr<Owner> next;
        std::tuple<int> single;
        std::function<void()> callback;
        Empty empty;
    };
    struct Needy {
        explicit Needy(int) {}
    };
    struct Referring {
        int& target;
        std::string name;
    };
    struct ReferringArray {
        int& target;
        int pair[2];
    };
    struct Needing {
        int before;
        Needy needy;
    };
    struct Derived : Point {
        int z;
    };
    struct Tagged : Empty {
        int z;
    };
    union Either {
        int number;
        char* text;
    };
    struct HoldsUnion {
        Either either;
    };
    struct Anonymous {
        int tag[2];
        union {
            int number;
            float real;
        };
    };
    struct HoldsOddOnes {
        Anonymous anonymous;
        Derived derived;
    };
    struct Widest {
        int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x;
    };
    struct TooWide {
        int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y;
    };
    int target = 9;
    SHOWS("{ " NAME(x) "1, " NAME(y) "2.5 }", Point{1, 2.5});
    SHOWS("{}", Empty{});
    SHOWS("{ " NAME(at) "{ " NAME(x) "1, " NAME(y) "2 }, " NAME(name) "\"n\", " NAME(sides) "{ 3, 4 }, " NAME(
              note) "\"hi\", " NAME(custom) "streamed }",
          Nested{{1, 2}, "n", {3, 4}, "hi", {}});
    SHOWS("{ *nullptr, *{ 0 }, *@0x*, *{} }", Owner{});
    SHOWS("{ *-2, *1 }", Bits{-2, 1});
    SHOWS("{ *'p', *nullptr, *{ *1, *2 } }", Packed{'p', nullptr, {1, 2}});
    SHOWS("{ *9, *\"r\" }", Referring{target, "r"});
    SHOWS("{ *1, *@0x* }", Needing{1, Needy(1)});
    SHOWS("{ *@0x* }", HoldsUnion{});
    SHOWS("@0x*", ReferringArray{target, {1, 2}});
    SHOWS("@0x*", Derived{});
    SHOWS("@0x*", Tagged{});
    SHOWS("@0x*", Anonymous{});
    SHOWS("{ *@0x*, *@0x* }", HoldsOddOnes{});
    SHOWS("{ *0, *" NAME(x) "0 }", Widest{});
    SHOWS("@0x*", TooWide{});
}

#if __cplusplus >= 201703L
static void newer_library_types() {
    struct Holder {
        std::optional<int> maybe;
        std::atomic<int> count;
        std::any anything;
        std::variant<int, std::string> either;
    };
    SHOWS("{ *nullopt, *0, *@0x*, *0 }", Holder{});
    SHOWS(R"("view")", std::string_view("view"));
    SHOWS("0x10 <unreadable>", std::string_view(reinterpret_cast<const char*>(16), 3));
    SHOWS("5", std::optional<int>(5));
    SHOWS("nullopt", std::optional<int>());
    SHOWS(R"("v")", std::variant<int, std::string>("v"));
    SHOWS("{}", std::variant<std::monostate, int>());
    SHOWS(R"("a/b")", std::filesystem::path("a/b"));
    SHOWS("@0x*", std::filesystem::directory_iterator());
    SHOWS("3", std::byte{3});
#if __cplusplus >= 202002L
    int numbers[] = {1, 2};
    SHOWS("{ 1, 2 }", std::span<int>(numbers));
    SHOWS("{ 1, 3, *, 199, ... }",
          std::views::iota(0) | std::views::filter([](int n) { return n % 2 == 1; }));
    SHOWS("less", 1 <=> 2);
    SHOWS(R"(u8"é")", u8"é");
#endif
#ifdef __cpp_lib_expected
    SHOWS("1", std::expected<int, char>(1));
    SHOWS("{}", std::expected<void, char>());
    SHOWS("unexpected('e')", std::expected<int, char>(std::unexpect, 'e'));
#endif
}
#endif

int main() {
    scalars();
    awkward_expressions();
    text();
    enums();
    containers();
    wrappers();
    custom();
    structs();
#if __cplusplus >= 201703L
    newer_library_types();
#endif
    livecpp::detail::print_variable("primes = ", std::vector<int>{2, 3});
}
