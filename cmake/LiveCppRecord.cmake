# Records what went into a host. The executable holds a hash of its settings, by which livecpp notices that the
# build's have changed, and a file lists its objects, by which livecpp finds the headers that they read.
#
# Generator expressions are hashed as written. Evaluated here, one that names another directory's imported target
# would be an error. Hashing too much costs only a rebuild of the runtime.

cmake_policy(VERSION 3.21...3.25)

function(_livecpp_record host)
  _livecpp_cache_settings(settings)
  set(objects "")
  _livecpp_linked_targets("${host}" "" linked)
  foreach(each IN LISTS linked)
    _livecpp_target_settings("${each}" own)
    string(APPEND settings "${own}")
    get_target_property(type "${each}" TYPE)
    # Xcode cannot always tell where an object lies.
    if(NOT type STREQUAL "INTERFACE_LIBRARY" AND NOT XCODE)
      string(APPEND objects "$<JOIN:$<TARGET_OBJECTS:${each}>,\n>\n")
    endif()
  endforeach()

  get_property(folder TARGET "${host}" PROPERTY LIVECPP_RECORDS)
  string(SHA1 hash "${settings}")
  file(CONFIGURE OUTPUT "${folder}/livecpp_flags.inc" CONTENT "\"flags=@hash@\"\n" @ONLY)
  file(GENERATE OUTPUT "${folder}/livecpp_objects-$<CONFIG>.txt" CONTENT "${objects}"
    CONDITION "$<COMPILE_LANGUAGE:CXX>")
endfunction()

# The user's options, which also say which packages were found.
function(_livecpp_cache_settings result)
  get_cmake_property(names CACHE_VARIABLES)
  set(settings "")
  foreach(name IN LISTS names)
    get_property(type CACHE "${name}" PROPERTY TYPE)
    if(NOT type MATCHES "^(INTERNAL|STATIC)$" AND NOT name MATCHES "^(CMAKE_|LIVECPP_)")
      get_property(value CACHE "${name}" PROPERTY VALUE)
      string(APPEND settings "${name}=${value}\n")
    endif()
  endforeach()
  set("${result}" "${settings}" PARENT_SCOPE)
endfunction()

function(_livecpp_target_settings target result)
  set(properties COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES
    PRECOMPILE_HEADERS)
  list(TRANSFORM properties PREPEND INTERFACE_ OUTPUT_VARIABLE offered)
  set(settings "")
  foreach(property IN LISTS properties offered ITEMS COMPILE_FLAGS CXX_EXTENSIONS CXX_STANDARD MSVC_RUNTIME_LIBRARY)
    get_property(value TARGET "${target}" PROPERTY ${property})
    # CMake marks a link from another directory with an address that differs in each run.
    list(FILTER value EXCLUDE REGEX "^::@")
    string(APPEND settings "${value}\n")
  endforeach()

  get_target_property(directory "${target}" SOURCE_DIR)
  get_directory_property(value DIRECTORY "${directory}" COMPILE_DEFINITIONS)
  string(APPEND settings "${value}\n")
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configs)
  list(TRANSFORM configs PREPEND CMAKE_CXX_FLAGS_)
  foreach(variable CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_SYSROOT ${configs})
    get_directory_property(value DIRECTORY "${directory}" DEFINITION ${variable})
    string(APPEND settings "${value}\n")
  endforeach()
  # No property holds the flags other than -D that add_definitions was given.
  while(NOT directory STREQUAL "")
    file(READ "${directory}/CMakeLists.txt" text)
    string(REGEX MATCHALL "(add_definitions|ADD_DEFINITIONS) *[(][^)]*" calls "${text}")
    string(APPEND settings "${calls}\n")
    get_directory_property(directory DIRECTORY "${directory}" PARENT_DIRECTORY)
  endwhile()
  set("${result}" "${settings}" PARENT_SCOPE)
endfunction()
