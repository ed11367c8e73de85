# What a host needs on macOS.

function(_livecpp_add_apple_link_options host)
  # The linker has no --wrap. Without the second, it would drop the exports along with dead code.
  target_link_options("${host}" PRIVATE LINKER:-e,_livecpp_main LINKER:-export_dynamic)
endfunction()

# For the host and each of its libraries.
function(_livecpp_keep_apple_symbols target type exports)
  # A plugin cannot be bound to a hidden symbol here.
  if(exports STREQUAL "all" AND NOT type STREQUAL "INTERFACE_LIBRARY")
    target_compile_options("${target}" PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:-fvisibility=default>" "$<$<COMPILE_LANGUAGE:CXX>:-fno-visibility-inlines-hidden>")
  endif()
  # The linker refuses even a weak reference that nothing defines. These are each LIVECPP_OPTIONAL.
  set(optional 14job_is_waitingE 17script_is_waitingE 15run_waiting_jobEv 20note_that_host_pollsEv
    11add_exposedEPKcPVKvmS2_S2_ 14remove_exposedEPv)
  list(TRANSFORM optional REPLACE "(.+)" "$<BUILD_INTERFACE:-Wl,-U,__ZN7livecpp6detail\\1>")
  _livecpp_widest_scope("${target}" scope)
  target_link_options("${target}" ${scope} ${optional})
endfunction()
