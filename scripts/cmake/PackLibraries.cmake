# Copies the shared libraries of `built`, which is a program or the Parquet library, when it is installed. The paths come from ldd, because two
# environments may each have a library of the same name.
execute_process(COMMAND ldd "${built}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\t\n]+ => [^\n]+" lines "${listing}")
foreach(line IN LISTS lines)
  if(NOT line MATCHES "^([^ ]+) => (.+) \\(0x")
    message(FATAL_ERROR "${built} cannot be loaded: ${line}")
  endif()
  set(name "${CMAKE_MATCH_1}")
  file(REAL_PATH "${CMAKE_MATCH_2}" path)
  if(NOT name MATCHES "ld-linux|^lib(c|m|dl|rt|anl|util|resolv|pthread)\\.so")
    file(INSTALL "${path}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/millrace" TYPE PROGRAM RENAME "${name}" MESSAGE_NEVER)
  endif()
endforeach()

# conda's compiler adds its own directory to every program's RPATH, so the RPATH is set again here.
cmake_path(GET built FILENAME name)
set(folder bin)
if(name MATCHES "\\.so$")
  set(folder lib)
endif()
file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}/${name}" NEW_RPATH "$ORIGIN/../lib/millrace")
