# Records what went into a host. The executable holds its compile settings, by which livecpp notices that the build's
# have changed, and a file lists its objects, by which livecpp finds the headers that they read.

cmake_policy(VERSION 3.21...3.25)

function(_livecpp_record host)
  get_property(folder TARGET "${host}" PROPERTY LIVECPP_RECORDS)
  set(properties COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS CXX_EXTENSIONS CXX_STANDARD
    INCLUDE_DIRECTORIES MSVC_RUNTIME_LIBRARY PRECOMPILE_HEADERS)
  # Each value is a raw string literal of its own, since MSVC limits their length.
  set(next ")_livecpp_flag_\"\nR\"_livecpp_flag_( ")
  set(settings "")
  set(objects "")
  _livecpp_linked_targets("${host}" "" linked)
  foreach(each IN LISTS linked)
    get_target_property(type "${each}" TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      _livecpp_hash_directory_flags("${each}" hash)
      string(APPEND settings "${hash}")
      foreach(property IN LISTS properties)
        string(APPEND settings "${next}$<JOIN:$<TARGET_PROPERTY:${each},${property}>,${next}>")
      endforeach()
      # Xcode cannot always tell where an object lies.
      if(NOT XCODE)
        string(APPEND objects "$<JOIN:$<TARGET_OBJECTS:${each}>,\n>\n")
      endif()
    endif()
  endforeach()

  get_property(has_several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(config "")
  set(includes "#include \"livecpp_flags-.inc\"")
  if(has_several)
    set(config "$<CONFIG>")
    list(TRANSFORM CMAKE_CONFIGURATION_TYPES REPLACE "(.+)" "#include \"livecpp_flags-\\1.inc\"" OUTPUT_VARIABLE includes)
    list(JOIN includes "\n" includes)
  endif()
  file(CONFIGURE OUTPUT "${folder}/livecpp_flags.inc" CONTENT "@includes@\n" @ONLY)
  file(GENERATE OUTPUT "${folder}/livecpp_flags-${config}.inc"
    CONTENT "\"\\0flags=\" R\"_livecpp_flag_(${settings})_livecpp_flag_\"\n"
    CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET "${host}")
  file(GENERATE OUTPUT "${folder}/livecpp_objects-${config}.txt" CONTENT "${objects}" CONDITION "$<COMPILE_LANGUAGE:CXX>")
endfunction()

# The settings that a target takes from its directory, and that none of its properties shows.
function(_livecpp_hash_directory_flags target result)
  get_target_property(directory "${target}" SOURCE_DIR)
  get_directory_property(flags DIRECTORY "${directory}" COMPILE_DEFINITIONS)
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configs)
  list(TRANSFORM configs PREPEND CMAKE_CXX_FLAGS_)
  foreach(variable CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_SYSROOT ${configs})
    get_directory_property(value DIRECTORY "${directory}" DEFINITION ${variable})
    string(APPEND flags "\n${value}")
  endforeach()
  string(SHA1 hash "${flags}")
  set("${result}" "${hash}" PARENT_SCOPE)
endfunction()
