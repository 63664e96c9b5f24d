cmake_minimum_required(VERSION 3.26)
project(page_views VERSION 1.0.0 LANGUAGES CXX)

# Use an installed millrace if CMake can find one, and otherwise the checkout in millrace/.
if(NOT TARGET millrace::millrace)
  find_package(millrace 0.1 QUIET)
endif()
if(NOT TARGET millrace::millrace)
  add_subdirectory(millrace EXCLUDE_FROM_ALL)
endif()

add_library(topology STATIC topology.cpp)
target_link_libraries(topology PUBLIC millrace::millrace)

add_executable(page_views main.cpp)
target_link_libraries(page_views PRIVATE topology)
target_compile_definitions(page_views PRIVATE VERSION="${PROJECT_VERSION}")
millrace_pack(page_views)

add_executable(topology_test topology_test.cpp)
target_link_libraries(topology_test PRIVATE topology)
