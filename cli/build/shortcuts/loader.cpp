// Loads the sample as a host would. Its arguments are the plugin, then the offset of each initialiser.

#include <dlfcn.h>
#include <stdio.h>  // NOLINT(modernize-deprecated-headers)
#include <stdlib.h> // NOLINT(modernize-deprecated-headers)

int main(int count, char** arguments) {
    void* const plugin = dlopen(arguments[1], RTLD_NOW);
    void* const answer = plugin != nullptr ? dlsym(plugin, "sample_answer") : nullptr;
    Dl_info place = {};
    if (answer == nullptr || dladdr(answer, &place) == 0) {
        fputs(dlerror(), stderr);
        _Exit(1);
    }
    for (int index = 2; index < count; ++index) {
        reinterpret_cast<void (*)()>(static_cast<char*>(place.dli_fbase) +
                                     strtol(arguments[index], nullptr, 0))();
    }
    fprintf(stderr, "its answer is %d", reinterpret_cast<int (*)()>(answer)());
    // A sanitizer would report the sample's leak.
    _Exit(0);
}
