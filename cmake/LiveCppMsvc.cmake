# What livecpp_enable does for MSVC, and for clang with Microsoft's libraries.

function(_livecpp_add_msvc_host host exports)
  if(exports STREQUAL "all")
    # CMake lists the symbols of the executable's own objects. The prompt finds all others in the map.
    set_target_properties("${host}" PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
  endif()
  # cli/toolchain/microsoft has the same.
  target_link_options("${host}" PRIVATE LINKER:/MAP LINKER:/INCREMENTAL:NO LINKER:/OPT:NOREF LINKER:/OPT:NOICF)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _livecpp_keep_msvc_symbols ${host})")
endfunction()

function(_livecpp_keep_msvc_symbols host)
  _livecpp_linked_targets("${host}" "" linked)
  _livecpp_linked_targets("${host}" SHARED_LIBRARY inside)
  foreach(each IN LISTS linked)
    _livecpp_widest_scope("${each}" scope)
    target_compile_definitions("${each}" ${scope} "$<BUILD_INTERFACE:LIVECPP_LINKED>")
  endforeach()
  _livecpp_map_dlls()
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configs)
  foreach(each IN LISTS inside)
    get_target_property(type "${each}" TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      continue()
    endif()
    # It would drop or rename what only the prompt uses.
    set_property(TARGET "${each}" PROPERTY INTERPROCEDURAL_OPTIMIZATION OFF)
    foreach(config IN LISTS configs)
      set_property(TARGET "${each}" PROPERTY INTERPROCEDURAL_OPTIMIZATION_${config} OFF)
    endforeach()
    target_compile_options("${each}" PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/GL->"
      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-lto>")
    if(type STREQUAL "STATIC_LIBRARY" AND NOT "${each}.lib" IN_LIST LIVECPP_LINK_NORMALLY)
      # Ninja would misread a path with a `$` after /WHOLEARCHIVE.
      set_property(TARGET "${host}" APPEND PROPERTY LINK_LIBRARIES "$<TARGET_OBJECTS:${each}>")
    endif()
  endforeach()
endfunction()

# A map tells the prompt which inline data a DLL has a copy of. The host may load one that it does not link.
function(_livecpp_map_dlls)
  _livecpp_all_targets("${CMAKE_SOURCE_DIR}" targets)
  foreach(each IN LISTS targets)
    get_target_property(type "${each}" TYPE)
    if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      target_link_options("${each}" PRIVATE LINKER:/MAP)
    endif()
  endforeach()
endfunction()
