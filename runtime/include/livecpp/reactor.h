// Routines specialised at run time, written with types whose operators record a computation. It needs no
// prompt.
#ifndef LIVECPP_REACTOR_H
#define LIVECPP_REACTOR_H

#include "reactor/control.h"
#include "reactor/function.h"
#include "reactor/maths.h"
#include "reactor/vectors.h"

#endif
