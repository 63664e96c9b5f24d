# Parsing the standard library, fmt and Catch2 takes a third of the time of compiling a test, so the tests and examples share
# precompiled headers. A compiler accepts such a header only with the flags that made it, so there is one for -O0 and
# one for -O1.
add_library(precompiled_dependencies INTERFACE)
target_link_libraries(precompiled_dependencies INTERFACE Boost::headers fmt::fmt millrace_warnings)
target_include_directories(precompiled_dependencies SYSTEM INTERFACE $<TARGET_PROPERTY:Catch2::Catch2,INTERFACE_INCLUDE_DIRECTORIES>)
# A target with other flags parses the headers itself, which is only slower.
target_compile_options(precompiled_dependencies INTERFACE -Wno-error=invalid-pch)

file(STRINGS "${PROJECT_SOURCE_DIR}/tests/precompiled.hpp" precompiled_headers REGEX "^#include ")
list(TRANSFORM precompiled_headers REPLACE "^#include " "")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/precompiled.hpp")
file(CONFIGURE OUTPUT precompiled.cxx CONTENT "")
foreach(level IN ITEMS O0 O1)
  add_library(precompiled_${level} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/precompiled.cxx")
  target_link_libraries(precompiled_${level} PRIVATE precompiled_dependencies)
  target_compile_options(precompiled_${level} PRIVATE -${level})
  target_precompile_headers(precompiled_${level} PRIVATE ${precompiled_headers})
endforeach()

# millrace_precompile(DIRECTORY...)
# Gives a precompiled header to each target in or below these directories whose own options end in -O0 or -O1.
function(millrace_precompile)
  foreach(directory IN LISTS ARGN)
    get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "^precompiled_")
    foreach(target IN LISTS targets)
      get_target_property(options ${target} COMPILE_OPTIONS)
      if(options MATCHES ".*-(O[01])")
        target_link_libraries(${target} PRIVATE precompiled_dependencies)
        target_precompile_headers(${target} REUSE_FROM precompiled_${CMAKE_MATCH_1})
      endif()
    endforeach()
    get_directory_property(below DIRECTORY "${directory}" SUBDIRECTORIES)
    millrace_precompile(${below})
  endforeach()
endfunction()
