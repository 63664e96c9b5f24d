set(pages dsl codecs kafka ../CONTRIBUTING aggregates tables joins processors test-driver events failures queries monitoring schemas read-models event-time)
list(TRANSFORM pages REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/docs/\\1.md")
add_custom_command(
  OUTPUT manual_test.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" -DOUTPUT=manual_test.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS extract.cmake ${pages}
  VERBATIM)
millrace_test(manual SOURCES "${CMAKE_CURRENT_BINARY_DIR}/manual_test.cpp" ON millrace::millrace millrace::avro millrace::postgres millrace::redis)
target_compile_options(manual_tests PRIVATE -O0)
