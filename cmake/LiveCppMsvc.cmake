# What livecpp_enable does for MSVC and clang-cl. There is no prompt for their programs, so a host gets no
# runtime. It exports its symbols and describes its build, for `check-exports`, `implib` and `pch`.

function(_livecpp_add_msvc_host host exports)
  message(STATUS "livecpp: ${host} exports its symbols, but a prompt needs MinGW and not ${CMAKE_CXX_COMPILER_ID} "
    "with Microsoft's libraries")
  set_target_properties("${host}" PROPERTIES ENABLE_EXPORTS ON LINKER_LANGUAGE CXX LIVECPP_HOST ON)
  if(exports STREQUAL "all")
    # CMake lists the symbols of the executable's own objects, which must hold machine code for that.
    set_target_properties("${host}" PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON INTERPROCEDURAL_OPTIMIZATION OFF)
  endif()
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _livecpp_turn_on_export_macros ${host})")
endfunction()

function(_livecpp_turn_on_export_macros host)
  _livecpp_linked_targets("${host}" SHARED_LIBRARY linked)
  foreach(each IN LISTS linked)
    _livecpp_widest_scope("${each}" scope)
    target_compile_definitions("${each}" ${scope} "$<BUILD_INTERFACE:LIVECPP_LINKED>")
  endforeach()
endfunction()
