cmake_minimum_required(VERSION 3.18)
project(host-example CXX)

set(CMAKE_CXX_STANDARD 17)

option(LIVECPP "Build with the livecpp runtime, which runs code typed at a prompt" ON)
include(../cmake/LiveCpp.cmake)

add_executable(host-example canvas.cpp console.cpp main.cpp scene.cpp screen.cpp)
livecpp_enable(host-example PRELUDE scene.h)
