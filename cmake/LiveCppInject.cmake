# Read after each project() in a build directory of livecpp's own. It makes a host of LIVECPP_TARGET
# with no edit to the project.

if(LIVECPP_PROJECT_INCLUDE)
  include(${LIVECPP_PROJECT_INCLUDE} NO_POLICY_SCOPE)
endif()
get_property(_livecpp_injected GLOBAL PROPERTY LIVECPP_INJECTED)
if(_livecpp_injected)
  return()
endif()
set_property(GLOBAL PROPERTY LIVECPP_INJECTED ON)

# A project that includes its own copy of the module later replaces this one.
include("${CMAKE_CURRENT_LIST_DIR}/LiveCpp.cmake")
# CMake gives this file no policy scope of its own, and the project's policies must stay as they are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)
# The folder that `livecpp init` would add. With the same flags before and after, libraries are built once.
_livecpp_plain_path("${CMAKE_SOURCE_DIR}/cmake/livecpp" module _livecpp_module)
set_property(GLOBAL PROPERTY LIVECPP_INCLUDE_DIR "${_livecpp_module}/include")
# Until that folder exists, <livecpp/livecpp.h> is found here.
set_property(GLOBAL PROPERTY LIVECPP_SPARE_INCLUDE_DIR "${_livecpp_runtime}/include")

function(_livecpp_inject)
  _livecpp_all_targets("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    _livecpp_adapt("${target}")
  endforeach()
  # livecpp reports a wrong name itself, with the right ones.
  if(NOT TARGET "${LIVECPP_TARGET}" OR TARGET "${LIVECPP_TARGET}-livecpp")
    return()
  endif()
  get_target_property(is_host "${LIVECPP_TARGET}" LIVECPP_HOST)
  get_target_property(alias "${LIVECPP_TARGET}" ALIASED_TARGET)
  if(NOT is_host AND NOT alias)
    livecpp_enable("${LIVECPP_TARGET}" PRELUDE "${CMAKE_BINARY_DIR}/livecpp/${LIVECPP_TARGET}-livecpp_prelude.h")
  endif()
endfunction()

function(_livecpp_adapt target)
  get_target_property(type "${target}" TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    # The File API lists a header-only library only if it has a source.
    file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/CMakeFiles/livecpp-source.txt" CONTENT "")
    set_property(TARGET "${target}" APPEND PROPERTY SOURCES "${CMAKE_BINARY_DIR}/CMakeFiles/livecpp-source.txt")
  else()
    _livecpp_keep_output_inside("${target}")
  endif()
endfunction()

# A project that builds into its source folder would have its ordinary program replaced by a host.
function(_livecpp_keep_output_inside target)
  get_target_property(directory "${target}" SOURCE_DIR)
  get_directory_property(default_RUNTIME DIRECTORY "${directory}" DEFINITION EXECUTABLE_OUTPUT_PATH)
  get_directory_property(default_LIBRARY DIRECTORY "${directory}" DEFINITION LIBRARY_OUTPUT_PATH)
  set(default_ARCHIVE "${default_LIBRARY}")
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configs)
  list(TRANSFORM configs PREPEND _)
  foreach(kind RUNTIME LIBRARY ARCHIVE)
    foreach(suffix "" ${configs})
      get_target_property(folder "${target}" ${kind}_OUTPUT_DIRECTORY${suffix})
      if(NOT folder AND suffix STREQUAL "")
        set(folder "${default_${kind}}")
      endif()
      get_target_property(base "${target}" BINARY_DIR)
      cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${base}")
      cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${folder}" NORMALIZE is_inside)
      if(NOT is_inside)
        set_property(TARGET "${target}" PROPERTY ${kind}_OUTPUT_DIRECTORY${suffix} "${CMAKE_BINARY_DIR}/livecpp/bin")
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _livecpp_inject)
