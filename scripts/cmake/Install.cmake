# Declares what `cmake --install` and CPack install: the libraries, their headers, a CMake package, and the ready-made programs.
include(CMakePackageConfigHelpers)
set(package lib/cmake/millrace)

# export_layers(NAME layer...)
function(export_layers name)
  list(TRANSFORM ARGN PREPEND millrace_)
  install(TARGETS ${ARGN} EXPORT millrace-${name} ARCHIVE DESTINATION lib LIBRARY DESTINATION lib INCLUDES DESTINATION include)
  install(EXPORT millrace-${name} NAMESPACE millrace:: DESTINATION ${package})
endfunction()

set(layers core codec state engine dsl files http kafka keyring memory)
foreach(layer IN LISTS layers)
  set_target_properties(millrace_${layer} PROPERTIES EXPORT_NAME detail_${layer})
endforeach()
set_target_properties(millrace_app PROPERTIES EXPORT_NAME millrace)
export_layers(library app ${layers})
foreach(component IN LISTS millrace_components)
  set_target_properties(millrace_${component} PROPERTIES EXPORT_NAME ${component})
  export_layers(${component} ${component})
endforeach()

install(CODE "set(include [[${millrace_include}]])\nset(wanted ${millrace_public_headers})")
install(SCRIPT scripts/cmake/InstallHeaders.cmake)

write_basic_package_version_file(millrace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES scripts/cmake/millrace-config.cmake "${PROJECT_BINARY_DIR}/millrace-config-version.cmake" scripts/cmake/FindBoost.cmake
              scripts/cmake/FindLZ4.cmake scripts/cmake/FindRdKafka.cmake scripts/cmake/Pack.cmake
              scripts/cmake/PackLibraries.cmake
        DESTINATION ${package})
install(FILES scripts/environments/environment.yml scripts/environments/environment-components.yml docs/alerts.yml
        DESTINATION share/millrace)

if(MILLRACE_PARQUET)
  install(CODE "set(built [[$<TARGET_FILE:millrace_parquet>]])")
  install(SCRIPT scripts/cmake/PackLibraries.cmake)
endif()
if(MILLRACE_PROGRAMS)
  millrace_pack(window_stats)
endif()
if(TARGET millrace)
  millrace_pack(millrace)
endif()
if(TARGET outbox_relay)
  millrace_pack(outbox_relay)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME millrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
