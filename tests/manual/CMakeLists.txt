set(pages dsl codecs kafka ../CONTRIBUTING aggregates tables joins processors analytics patterns test-driver events failures queries
          monitoring schemas read-models event-time sql-cpp erasure ../tests/manual/wrong_output)
list(TRANSFORM pages REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/docs/\\1.md")
set(extract "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake")
add_custom_command(
  OUTPUT manual_test.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" -DOUTPUT=manual_test.cpp -P "${extract}"
  DEPENDS extract.cmake ${pages}
  VERBATIM)
millrace_test(manual SOURCES "${CMAKE_CURRENT_BINARY_DIR}/manual_test.cpp" ON millrace::millrace millrace::avro millrace::postgres millrace::redis
                                                                               millrace::elasticsearch millrace::sql)
target_compile_options(manual_tests PRIVATE -O0)

set(refusal "manual: A sample that shows no output and gives no reason is refused")
add_test(NAME "${refusal}"
         COMMAND "${CMAKE_COMMAND}" "-DPAGES=${CMAKE_CURRENT_SOURCE_DIR}/no_output.md" -DOUTPUT=refused.cpp -P "${extract}")
set_tests_properties("${refusal}" PROPERTIES LABELS manual PASS_REGULAR_EXPRESSION "no_output.md:6: this sample shows no output")
