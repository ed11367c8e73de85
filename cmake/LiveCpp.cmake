# Makes an executable a host for `livecpp repl`:
#
#   include(LiveCpp.cmake)
#   livecpp_enable(my_app [PRELUDE header...])
#
# Every submission sees the PRELUDE headers. Unless the option LIVECPP is on, the call only
# makes <livecpp/livecpp.h> includable.

if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "LiveCpp.cmake needs CMake 3.18 or newer; this is ${CMAKE_VERSION}")
endif()
cmake_policy(VERSION 3.18...3.25)

option(LIVECPP "Build with the livecpp runtime, which runs code typed at a prompt" OFF)

if(LIVECPP)
  # The runtime is C++ even in a C project.
  enable_language(CXX)
endif()

function(livecpp_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" PRELUDE)
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    list(JOIN ARGN " " given)
    message(FATAL_ERROR "livecpp_enable: expected <target> [PRELUDE header...], not: ${target} ${given}")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "livecpp_enable: there is no target `${target}`; call this after add_executable")
  endif()
  get_target_property(type "${target}" TYPE)
  if(NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "livecpp_enable: `${target}` is not an executable; name the program that uses it")
  endif()

  get_filename_component(runtime "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../runtime" ABSOLUTE)
  target_include_directories("${target}" SYSTEM PRIVATE "${runtime}/include")
  if(NOT LIVECPP)
    return()
  endif()

  _livecpp_add_runtime("${target}" "${runtime}" "${arg_PRELUDE}")
  target_compile_definitions("${target}" PRIVATE LIVECPP_ENABLED)
  set_property(TARGET "${target}" PROPERTY ENABLE_EXPORTS ON)
  target_link_options("${target}" PRIVATE LINKER:--wrap=main)
  # target_link_libraries would clash with whichever of its two forms the project uses.
  set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES -pthread ${CMAKE_DL_LIBS})

  # Asks CMake to publish each target's flags, which livecpp reads.
  file(WRITE "${CMAKE_BINARY_DIR}/.cmake/api/v1/query/client-livecpp/codemodel-v2" "")
endfunction()

# Adds one generated source to the target: the runtime, and a description that leads livecpp from
# the executable to this build. Plugins get the flags that this source is compiled with.
function(_livecpp_add_runtime target runtime prelude)
  set(description "")
  _livecpp_describe(cmake "${CMAKE_COMMAND}")
  _livecpp_describe(build_dir "${CMAKE_BINARY_DIR}")
  _livecpp_describe(target "${target}")
  _livecpp_describe(compiler "${CMAKE_CXX_COMPILER}")
  _livecpp_describe(compiler_arguments "${CMAKE_CXX_COMPILER_ARG1}")
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
    _livecpp_describe(compiler_arguments "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  foreach(header IN LISTS prelude)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
      set(header "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
    endif()
    _livecpp_describe(prelude "${header}")
  endforeach()
  _livecpp_describe(config "${CMAKE_BUILD_TYPE}")

  file(GLOB sources "${runtime}/src/*.cpp")
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"")
  list(JOIN sources "\n" includes)

  set(source "${CMAKE_CURRENT_BINARY_DIR}/livecpp/${target}/livecpp_runtime.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/livecpp_runtime.cpp.in" "${source}" @ONLY)
  target_sources("${target}" PRIVATE "${source}")
  set_source_files_properties("${source}" TARGET_DIRECTORY "${target}" PROPERTIES
    COMPILE_OPTIONS -w
    SKIP_PRECOMPILE_HEADERS ON
    SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Appends `key=value` to `description` as a C++ literal, in which every byte of the value is escaped.
function(_livecpp_describe key value)
  string(HEX "${value}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${bytes}")
  set(description "${description}\n    \"${key}=${escaped}\\0\"" PARENT_SCOPE)
endfunction()
