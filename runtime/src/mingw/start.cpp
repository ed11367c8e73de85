// Starts the runtime around the static initialisers. MinGW runs those in __main, ahead of main, wmain or
// WinMain.
#include "../host_process.h"

__attribute__((constructor(101))) static void before_initialisers() { livecpp::detail::read_environment(); }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap=__main chooses these names.
extern "C" void __real___main();

// The start-up code calls it, and main calls it again.
extern "C" __attribute__((used)) void __wrap___main() {
    static bool was_called = false;
    if (was_called)
        return;
    was_called = true;
    __real___main();
    livecpp::detail::before_main();
}
// NOLINTEND(bugprone-reserved-identifier)
