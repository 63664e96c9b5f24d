# millrace_pack(TARGET...)
# Makes `cmake --install` put these programs in bin/, and the shared libraries that they load in lib/millrace/. The
# libraries of glibc are left out. The installed tree can be moved to any Linux with the same processor architecture
# and a glibc that is no older than the build's.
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
