# millrace_pack(TARGET...)
# Has `cmake --install` put these programs in bin/, and the shared libraries that they load, but for the C library's, in
# lib/millrace/. That folder can be moved to any Linux with the same processor and a glibc no older than the build's.
function(millrace_pack)
  foreach(program IN LISTS ARGN)
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/millrace")
    # Unlike a RUNPATH, an RPATH also serves the libraries' own libraries.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    install(TARGETS ${program} RUNTIME DESTINATION bin)
    install(CODE "set(built [[$<TARGET_FILE:${program}>]])")
    install(SCRIPT "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PackLibraries.cmake")
  endforeach()
endfunction()
