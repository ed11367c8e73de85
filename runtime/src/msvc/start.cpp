// Starts the runtime around the static initialisers, which the linker lists in the section .CRT$XCU.
#include "../host_process.h"

// For the security of named pipes.
#pragma comment(lib, "advapi32.lib")

#pragma section(".CRT$XCT", read)
#pragma section(".CRT$XCV", read)
#pragma comment(linker, "/include:livecpp_before_initialisers")
#pragma comment(linker, "/include:livecpp_after_initialisers")

extern "C" __declspec(allocate(".CRT$XCT")) void (*const livecpp_before_initialisers)() =
    livecpp::detail::read_environment;
extern "C" __declspec(allocate(".CRT$XCV")) void (*const livecpp_after_initialisers)() =
    livecpp::detail::before_main;
