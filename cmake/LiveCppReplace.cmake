# The compile flags that let livecpp replace a host's functions. cli/replace/flags.rs reads its named lists.

cmake_policy(VERSION 3.21...3.25)

option(LIVECPP_REPLACEABLE "Compile a host so that its functions can be replaced while it runs" ON)

function(_livecpp_make_replaceable host)
  if(TARGET "${host}-livecpp")
    set(host "${host}-livecpp")
  endif()
  if(LIVECPP_REPLACEABLE AND NOT APPLE AND (NOT WIN32 OR CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
    # By then the project has linked its last library.
    cmake_language(EVAL CODE
      "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _livecpp_flag_linked_targets ${host})")
  endif()
endfunction()

function(_livecpp_flag_linked_targets host)
  _livecpp_linked_targets("${host}" "" linked)
  foreach(each IN LISTS linked)
    get_target_property(type "${each}" TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      _livecpp_add_replacing_flags("${each}" "${type}")
    endif()
  endforeach()
endfunction()

function(_livecpp_add_replacing_flags target type)
  _livecpp_entry_flags(flags)
  # One section for each definition lets two versions of a file be compared.
  set(sections -ffunction-sections -fdata-sections)
  list(APPEND flags ${sections})
  # No caller may count on the registers that a function spares, and no two functions may share code.
  set(of_gcc -fno-ipa-ra -fno-ipa-icf -fno-ipa-stack-alignment -fno-ipa-reference-addressable -fmerge-constants)
  get_target_property(is_pic "${target}" POSITION_INDEPENDENT_CODE)
  if(NOT WIN32 AND (type STREQUAL "EXECUTABLE" OR NOT is_pic))
    # New code may use a library's variable, such as std::cerr, of which the executable has no copy.
    list(APPEND flags -fPIC -ftls-model=initial-exec)
    list(APPEND of_gcc -fno-semantic-interposition)
  endif()
  if(NOT WIN32 AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND of_gcc "-specs=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/livecpp.specs")
  endif()
  foreach(language C CXX)
    target_compile_options("${target}" PRIVATE
      "$<$<COMPILE_LANG_AND_ID:${language},GNU,Clang>:${flags}>"
      "$<$<COMPILE_LANG_AND_ID:${language},GNU>:${of_gcc}>")
  endforeach()
  set_property(TARGET "${target}" PROPERTY EXPORT_COMPILE_COMMANDS ON)
endfunction()

# Room for a jump at the start of each function. Many toolchain files do not name the processor.
function(_livecpp_entry_flags result)
  if(NOT DEFINED LIVECPP_MACHINE)
    set(machine "${CMAKE_CXX_COMPILER_TARGET}")
    if(NOT machine)
      execute_process(COMMAND ${LIVECPP_COMPILER} -dumpmachine OUTPUT_VARIABLE machine ERROR_QUIET)
    endif()
    string(REGEX MATCH "^[a-z0-9_]+" machine "${machine}")
    set(LIVECPP_MACHINE "${machine}" CACHE INTERNAL "")
  endif()
  set(entry_on_aarch64 -fpatchable-function-entry=5,4 -mbranch-protection=none)
  # MinGW's assembler miscalculates a call to an inline function that does not start its section.
  set(entry_on_windows -fpatchable-function-entry=5 -fcf-protection=none)
  set(entry_on_x86_64 -fpatchable-function-entry=16,14 -fcf-protection=none)
  if(LIVECPP_MACHINE MATCHES "aarch64|arm64")
    set("${result}" ${entry_on_aarch64} PARENT_SCOPE)
  elseif(WIN32)
    set("${result}" ${entry_on_windows} PARENT_SCOPE)
  else()
    set("${result}" ${entry_on_x86_64} PARENT_SCOPE)
  endif()
endfunction()
