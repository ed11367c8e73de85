cmake_minimum_required(VERSION 3.18)
project(reactor-example CXX)

set(CMAKE_CXX_STANDARD 17)

option(LIVECPP "Build with the livecpp runtime, which compiles Reactor's routines" ON)
include(../cmake/LiveCpp.cmake)

add_executable(reactor-example generic.cpp main.cpp specialised.cpp)
livecpp_enable(reactor-example PRELUDE pipeline.h)
