// What each short cut is proven on. Lines of dashes cut it into a prelude, a session's head and a submission.
// It includes nothing, so that a proof is quick.

#define SAMPLE_TWICE(number) (2 * (number))

extern "C" char* realpath(const char* path, char* resolved);

template <class T> struct SampleShape {
    virtual ~SampleShape() = default;
    virtual T sides() const { return made; }
    static T made;
};
template <class T> T SampleShape<T>::made = 3;

inline int sample_sides() { return SampleShape<int>().sides(); }

// ----

// clang has lost a macro whose name a chained header declares.
struct SampleCount {
    int SAMPLE_TWICE; // NOLINT(readability-identifier-naming)
};
#define SAMPLE_BASE 30

// ----

namespace {
int sample_caught() {
    try {
        throw SampleCount{sample_sides()};
    } catch (const SampleCount& count) {
        return count.SAMPLE_TWICE;
    }
}

int (*volatile sample_pointer)() = sample_caught;
const int sample_initialised = SAMPLE_TWICE(sample_pointer());
} // namespace

extern "C" int sample_answer() {
    // The oldest version of this function refuses a null buffer.
    const bool has_latest_version = realpath("/", nullptr) != nullptr;
    return SAMPLE_BASE + sample_initialised + (has_latest_version ? SAMPLE_TWICE(sample_sides()) : 0);
}
