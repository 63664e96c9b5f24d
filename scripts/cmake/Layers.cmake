# Headers sit beside their sources. Links under the build tree give them their names: <millrace/folder/name.hpp>, and
# for those in app/include/millrace/, <millrace/name.hpp>.
set(millrace_include "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${millrace_include}/millrace")
foreach(name IN ITEMS core codec state engine dsl connectors sql app)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${name}" "${millrace_include}/millrace/${name}" SYMBOLIC)
endforeach()
set(public_folder "${PROJECT_SOURCE_DIR}/app/include/millrace")
file(GLOB millrace_public_headers CONFIGURE_DEPENDS RELATIVE "${public_folder}" "${public_folder}/*.hpp")
foreach(name IN LISTS millrace_public_headers)
  file(CREATE_LINK "${public_folder}/${name}" "${millrace_include}/millrace/${name}" SYMBOLIC)
endforeach()

# The language and the warnings of the project's own code. Options are written with designated initializers, which
# leave fields out on purpose.
add_library(millrace_warnings INTERFACE)
target_compile_features(millrace_warnings INTERFACE cxx_std_20)
target_compile_options(millrace_warnings INTERFACE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                                                   -Wnon-virtual-dtor -Wno-missing-field-initializers)

# millrace_layer(NAME [ON target...] [USES target...])
# Declares the library millrace_NAME. ON lists the targets that its headers need, and USES lists those that only its
# sources need. It is built from all sources in the current folder and below, except in folders that have their own
# CMakeLists.txt.
function(millrace_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "ON;USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  file(GLOB other_targets RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
  foreach(other IN LISTS other_targets)
    cmake_path(GET other PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  add_library(millrace_${name} STATIC ${sources})
  target_compile_features(millrace_${name} PUBLIC cxx_std_20)
  target_include_directories(millrace_${name} PUBLIC "$<BUILD_INTERFACE:${millrace_include}>")
  target_link_libraries(millrace_${name} PUBLIC ${layer_ON} PRIVATE ${layer_USES} fmt::fmt $<BUILD_LOCAL_INTERFACE:millrace_warnings>)
  # Most of a small file's compile time goes to the standard headers, so a layer is compiled as a few units. Names
  # in its unnamed namespaces must therefore differ.
  set_target_properties(millrace_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  target_compile_options(millrace_${name} PRIVATE -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
