# What livecpp_enable does when the option LIVECPP is on: it makes a host.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "LIVECPP=ON needs CMake 3.21 or newer; this is ${CMAKE_VERSION}")
endif()
cmake_policy(VERSION 3.21...3.25)

# The runtime is C++ even in a C project.
enable_language(CXX)

# A toolchain file may choose the compiler without caching it, and livecpp needs it before any build.
separate_arguments(_livecpp_arguments UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
  list(APPEND _livecpp_arguments "--target=${CMAKE_CXX_COMPILER_TARGET}")
endif()
set(LIVECPP_COMPILER "${CMAKE_CXX_COMPILER}" ${_livecpp_arguments} CACHE INTERNAL "")

set(LIVECPP_LINK_NORMALLY "" CACHE STRING "File names of static libraries that a host must not take whole")

include("${CMAKE_CURRENT_LIST_DIR}/LiveCppApple.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LiveCppMsvc.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LiveCppRecord.cmake")

# Asks CMake to publish each target's flags, which livecpp reads.
file(WRITE "${CMAKE_BINARY_DIR}/.cmake/api/v1/query/client-livecpp/codemodel-v2" "")

# An executable becomes a host itself. A library gets one, named <target>-livecpp.
function(_livecpp_add_host target prelude)
  get_property(runtime GLOBAL PROPERTY LIVECPP_RUNTIME)
  set(host "${target}")
  get_target_property(type "${target}" TYPE)
  if(NOT type STREQUAL "EXECUTABLE")
    set(host "${target}-livecpp")
    _livecpp_add_library_host("${host}" "${target}" "${runtime}")
  endif()
  _livecpp_read_exports(exports)
  _livecpp_add_runtime("${host}" "${target}" "${runtime}" "${prelude}" "${exports}")
  target_include_directories("${host}" SYSTEM PRIVATE "${runtime}/include")
  target_compile_definitions("${host}" PRIVATE LIVECPP_ENABLED)
  set_target_properties("${host}" PROPERTIES ENABLE_EXPORTS ON LINKER_LANGUAGE CXX LIVECPP_HOST ON)
  # livecpp knows a build by its executable, so a change in a shared library must link that again.
  set_property(TARGET "${host}" PROPERTY LINK_DEPENDS_NO_SHARED OFF)
  if(WIN32)
    # Windows has no search path inside a program, so livecpp adds these files' folders to the host's.
    file(GENERATE OUTPUT "$<TARGET_FILE:${host}>.livecpp-dlls" CONTENT "$<JOIN:$<TARGET_RUNTIME_DLLS:${host}>,\n>")
  endif()
  if(MSVC OR CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
    _livecpp_add_msvc_host("${host}" "${exports}")
    return()
  endif()
  _livecpp_add_link_options("${host}" "${exports}")

  # By then the project has linked its last library and added its last option.
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _livecpp_keep_symbols ${host} ${exports})")
endfunction()

# Sets `result` to the targets of `directory` and of those below it.
function(_livecpp_all_targets directory result)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  # A semicolon in the project's path would cut each item of the list in two.
  string(REPLACE ";" "\\;" escaped "${CMAKE_SOURCE_DIR}")
  string(REPLACE "${CMAKE_SOURCE_DIR}" "${escaped}" subdirectories "${subdirectories}")
  foreach(subdirectory IN LISTS subdirectories)
    _livecpp_all_targets("${subdirectory}" below)
    list(APPEND targets ${below})
  endforeach()
  set("${result}" "${targets}" PARENT_SCOPE)
endfunction()

function(_livecpp_add_link_options host exports)
  if(MINGW)
    target_link_options("${host}" PRIVATE LINKER:--wrap=__main)
    if(exports STREQUAL "all")
      target_link_options("${host}" PRIVATE LINKER:--export-all-symbols)
    endif()
  elseif(APPLE)
    _livecpp_add_apple_link_options("${host}")
  else()
    target_link_options("${host}" PRIVATE LINKER:--wrap=main LINKER:--no-as-needed)
    # target_link_libraries would clash with whichever of its two forms the project uses.
    set_property(TARGET "${host}" APPEND PROPERTY LINK_LIBRARIES -pthread ${CMAKE_DL_LIBS})
  endif()
endfunction()

function(_livecpp_add_library_host host library runtime)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/livecpp/${host}")
  file(GLOB main "${runtime}/empty_host.cpp*")
  file(CONFIGURE OUTPUT "${folder}/livecpp_main.cpp" @ONLY
    CONTENT "#ifdef LIVECPP_ENABLED\n#include \"@main@\"\n#else\nint main() {}\n#endif\n")
  add_executable("${host}" "${folder}/livecpp_main.cpp")
  _livecpp_mark_generated("${host}" "${folder}/livecpp_main.cpp")
  target_link_libraries("${host}" PRIVATE "${library}")
  target_compile_features("${host}" PRIVATE cxx_std_11)
  set_property(TARGET "${host}" PROPERTY RUNTIME_OUTPUT_DIRECTORY "${folder}")
endfunction()

# livecpp.toml is the one place that sets this, so that every build of the host agrees with it.
function(_livecpp_read_exports result)
  set("${result}" all PARENT_SCOPE)
  set(settings "${CMAKE_SOURCE_DIR}/livecpp.toml")
  if(EXISTS "${settings}")
    string(REPLACE ";" "\\;" as_item "${settings}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${as_item}")
    file(STRINGS "${settings}" annotated REGEX "^[ \t\"']*exports[ \t\"']*=[ \t\"']*annotated")
    if(annotated)
      set("${result}" annotated PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Adds one generated source to the host: the runtime, and a description that leads livecpp from the
# executable to this build. Plugins get the flags that this source is compiled with.
function(_livecpp_add_runtime host target runtime prelude exports)
  set(description "")
  _livecpp_describe(cmake "${CMAKE_COMMAND}")
  _livecpp_describe(build_dir "${CMAKE_BINARY_DIR}")
  _livecpp_describe(host "${host}")
  _livecpp_describe(target "${target}")
  _livecpp_describe(exports "${exports}")
  _livecpp_describe(compiler "${CMAKE_CXX_COMPILER}")
  _livecpp_describe(compiler_arguments "${CMAKE_CXX_COMPILER_ARG1}")
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
    _livecpp_describe(compiler_arguments "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  if(CMAKE_CROSSCOMPILING)
    get_property(emulator TARGET "${host}" PROPERTY CROSSCOMPILING_EMULATOR)
    foreach(word IN LISTS emulator)
      _livecpp_describe(emulator "${word}")
    endforeach()
  endif()
  foreach(header IN LISTS prelude)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
      set(header "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
    endif()
    _livecpp_describe(prelude "${header}")
  endforeach()
  _livecpp_describe(config "${CMAKE_BUILD_TYPE}")

  set(records "${CMAKE_CURRENT_BINARY_DIR}/livecpp/${host}")
  _livecpp_describe(records "${records}")
  string(APPEND description "\n#include \"livecpp_flags.inc\"\n    \"\\0\"")
  set_property(TARGET "${host}" PROPERTY LIVECPP_RECORDS "${records}")
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _livecpp_record ${host})")

  # A project's own copies end in .cpp.inc, which keeps them out of its globs.
  file(GLOB sources CONFIGURE_DEPENDS "${runtime}/src/*.cpp" "${runtime}/src/*.cpp.inc")
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"")
  # src/platform.h, which those include, chooses among the folders.
  file(GLOB others CONFIGURE_DEPENDS RELATIVE "${runtime}/src" "${runtime}/src/*/*.cpp" "${runtime}/src/*/*.cpp.inc")
  foreach(other IN LISTS others)
    cmake_path(GET other PARENT_PATH folder)
    string(TOUPPER "${folder}" folder)
    list(APPEND sources "#ifdef LIVECPP_ON_${folder}\n#include \"${runtime}/src/${other}\"\n#endif")
  endforeach()
  list(JOIN sources "\n" includes)

  set(source "${records}/livecpp_runtime.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/livecpp_runtime.cpp.in" "${source}" @ONLY)
  target_sources("${host}" PRIVATE "${source}")
  _livecpp_mark_generated("${host}" "${source}")
endfunction()

# Appends `key=value` to `description` as a C++ literal, in which every byte of the value is escaped.
function(_livecpp_describe key value)
  string(HEX "${value}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${bytes}")
  set(description "${description}\n    \"${key}=${escaped}\\0\"" PARENT_SCOPE)
endfunction()

function(_livecpp_mark_generated host source)
  set_source_files_properties("${source}" TARGET_DIRECTORY "${host}" PROPERTIES
    COMPILE_OPTIONS "-w;$<IF:$<BOOL:${MSVC}>,/bigobj,-g0>"
    CXX_SCAN_FOR_MODULES OFF
    SKIP_AUTOGEN ON
    SKIP_LINTING ON
    SKIP_PRECOMPILE_HEADERS ON
    SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Plugins reach hidden symbols through the symbol table, so their visibility stays as the project
# set it. They only have to survive: link-time optimisation and the linker drop what seems unused.
function(_livecpp_keep_symbols host exports)
  _livecpp_linked_targets("${host}" "" linked)
  foreach(each IN LISTS linked)
    _livecpp_widest_scope("${each}" scope)
    target_compile_definitions("${each}" ${scope} "$<BUILD_INTERFACE:LIVECPP_LINKED>")
    get_target_property(type "${each}" TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      target_compile_options("${each}" PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-fno-lto>")
      _livecpp_add_debug_information("${each}")
    endif()
    if(APPLE)
      _livecpp_keep_apple_symbols("${each}" "${type}" "${exports}")
    endif()
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY)$")
      _livecpp_wrap_link("${each}" "${type}")
    endif()
  endforeach()

  if(exports STREQUAL "annotated")
    _livecpp_linked_targets("${host}" SHARED_LIBRARY inside)
    foreach(each IN LISTS inside)
      get_target_property(type "${each}" TYPE)
      if(NOT type STREQUAL "INTERFACE_LIBRARY")
        target_compile_options("${each}" PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-fvisibility=hidden>")
      endif()
    endforeach()
  endif()
endfunction()

# It gives the types of file statics. A level that the project or its user has chosen stays.
function(_livecpp_add_debug_information target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  foreach(language C CXX)
    if(NOT " ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${config}} " MATCHES
        " -g([0-3]?|gdb[0-3]?|dwarf[^ ]*|line-[a-z-]+|mlt) ")
      target_compile_options("${target}" BEFORE PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:-g>")
    endif()
  endforeach()
endfunction()

# Only the final command line tells which archives are linked, so a script works on that.
function(_livecpp_wrap_link target type)
  get_target_property(wrapped "${target}" LIVECPP_LINK_WRAPPED)
  if(wrapped)
    return()
  endif()
  set(script "${CMAKE_BINARY_DIR}/livecpp/link-${type}.cmake")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/LiveCppLink.cmake.in" "${script}" @ONLY)
  foreach(language C CXX)
    get_property(launcher TARGET "${target}" PROPERTY ${language}_LINKER_LAUNCHER)
    set_property(TARGET "${target}" PROPERTY ${language}_LINKER_LAUNCHER
      "${CMAKE_COMMAND}" -P "${script}" -- ${launcher})
  endforeach()
  set_property(TARGET "${target}" APPEND PROPERTY LINK_DEPENDS "${script}")
  set_property(TARGET "${target}" PROPERTY LIVECPP_LINK_WRAPPED ON)
endfunction()
