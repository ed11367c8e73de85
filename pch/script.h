// What a script with no `main` has beyond the prelude. It is compiled once, as part of a program.
#pragma once
#pragma GCC system_header

#include <cstdio>
#include <cstdlib>

// Statements run among the initialisers, so the arguments must be known before those.
#ifdef _WIN32
static int& argc = __argc;
static char**& argv = __argv;
#else
static int argc;
static char** argv;

__attribute__((constructor(101))) static void livecpp_keep_arguments(int count, char** words) {
    argc = count;
    argv = words;
}
#endif
