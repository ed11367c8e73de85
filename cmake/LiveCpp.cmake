# Gives a target a prompt, which `livecpp repl` opens:
#
#   include(LiveCpp.cmake)
#   livecpp_enable(my_app [PRELUDE header...])
#
# Every submission sees the PRELUDE headers. Unless the option LIVECPP is on, the call only makes
# <livecpp/livecpp.h> includable. This file must therefore suit any CMake that the project accepts.

cmake_policy(SET CMP0054 NEW)
include(CMakeParseArguments)

option(LIVECPP "Build with the livecpp runtime, which runs code typed at a prompt" OFF)

# `livecpp init` copies the runtime into this folder. In livecpp's own sources it lies beside it.
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/include")
  set(_livecpp_runtime "${CMAKE_CURRENT_LIST_DIR}")
else()
  get_filename_component(_livecpp_runtime "${CMAKE_CURRENT_LIST_DIR}/../runtime" ABSOLUTE)
endif()
set_property(GLOBAL PROPERTY LIVECPP_RUNTIME "${_livecpp_runtime}")

if(LIVECPP)
  include("${CMAKE_CURRENT_LIST_DIR}/LiveCppHost.cmake")
endif()

function(livecpp_enable target)
  cmake_parse_arguments(arg "" "" PRELUDE ${ARGN})
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    string(REPLACE ";" " " given "${ARGN}")
    message(FATAL_ERROR "livecpp_enable: expected <target> [PRELUDE header...], not: ${target} ${given}")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "livecpp_enable: there is no target `${target}`; call this after the target is added")
  endif()
  get_target_property(type "${target}" TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|OBJECT|INTERFACE)_LIBRARY)$")
    message(FATAL_ERROR "livecpp_enable: `${target}` is neither an executable nor a library that one can link")
  endif()

  # A library's headers may use the export macro, so its users need the folder too.
  get_property(runtime GLOBAL PROPERTY LIVECPP_RUNTIME)
  _livecpp_linked_targets("${target}" "" linked)
  foreach(each IN LISTS linked)
    _livecpp_append("${each}" INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${runtime}/include>")
  endforeach()
  if(LIVECPP)
    _livecpp_add_host("${target}" "${arg_PRELUDE}")
  endif()
endfunction()

# Sets `result` to the target and the project's libraries that it links, however indirectly.
# Libraries of the type `boundary` are left out, with all that only they link.
function(_livecpp_linked_targets target boundary result)
  set(found "")
  set(waiting "${target}")
  while(NOT waiting STREQUAL "")
    list(GET waiting 0 name)
    list(REMOVE_ITEM waiting "${name}")
    if(TARGET "${name}")
      get_target_property(original "${name}" ALIASED_TARGET)
      if(original)
        set(name "${original}")
      endif()
      get_target_property(imported "${name}" IMPORTED)
      get_target_property(type "${name}" TYPE)
      list(FIND found "${name}" index)
      if(index EQUAL -1 AND NOT imported AND NOT type STREQUAL boundary)
        list(APPEND found "${name}")
        get_property(links TARGET "${name}" PROPERTY INTERFACE_LINK_LIBRARIES)
        if(NOT type STREQUAL "INTERFACE_LIBRARY")
          get_property(own TARGET "${name}" PROPERTY LINK_LIBRARIES)
          get_property(sources TARGET "${name}" PROPERTY SOURCES)
          string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
          list(APPEND links ${own} ${objects})
        endif()
        # Also finds the names inside generator expressions.
        string(REGEX MATCHALL "([A-Za-z0-9_.+-]|::)+" names "${links}")
        list(APPEND waiting ${names})
      endif()
    endif()
  endwhile()
  set("${result}" "${found}" PARENT_SCOPE)
endfunction()

# Appends to a property of the target, and to the one that a library passes on to its users.
function(_livecpp_append target property value)
  get_target_property(type "${target}" TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    set_property(TARGET "${target}" APPEND PROPERTY "${property}" "${value}")
  endif()
  if(NOT type STREQUAL "EXECUTABLE")
    set_property(TARGET "${target}" APPEND PROPERTY "INTERFACE_${property}" "${value}")
  endif()
endfunction()
