find_package(protobuf CONFIG REQUIRED)
set(protos "${CMAKE_CURRENT_SOURCE_DIR}/money.proto" "${CMAKE_CURRENT_SOURCE_DIR}/sale.proto")
add_custom_command(
  OUTPUT money.pb.cc sale.pb.cc
  COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" --cpp_out=. --python_out=. ${protos}
  DEPENDS ${protos}
  VERBATIM)
add_library(integration_messages STATIC money.pb.cc sale.pb.cc)
target_include_directories(integration_messages SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(integration_messages PUBLIC millrace::protobuf)
target_compile_options(integration_messages PRIVATE -O0)
set_source_files_properties(sale.pb.cc PROPERTIES COMPILE_OPTIONS -Wno-conversion)  # protoc narrows the size of a map.

add_executable(integration_program integration_program.cpp)
target_link_libraries(integration_program PRIVATE millrace::millrace millrace::avro millrace::elasticsearch millrace::postgres
                                             millrace::redis integration_messages millrace_warnings)
target_compile_options(integration_program PRIVATE -O0)

add_executable(correction_program correction_program.cpp)
target_link_libraries(correction_program PRIVATE millrace::millrace millrace::elasticsearch millrace::postgres millrace::redis
                                                 millrace_warnings)
target_compile_options(correction_program PRIVATE -O0)

add_executable(files_program files_program.cpp)
target_link_libraries(files_program PRIVATE millrace::millrace millrace::parquet millrace_warnings)
target_compile_options(files_program PRIVATE -O0)

millrace_test(components SOURCES avro_connect_test.cpp avro_test.cpp read_model_test.cpp schema_headers_test.cpp
              ON millrace::millrace millrace::avro)
target_compile_options(components_tests PRIVATE -O0)

foreach(part IN ITEMS apicurio avro corrections elasticsearch elasticsearch_crashes files interop loop manual outbox parquet
                     read_models registry sql sql_duckdb sql_kafka)
  add_test(NAME "integration: ${part}" COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/pytest.sh" "${PROJECT_BINARY_DIR}" test_${part}.py)
  set_tests_properties("integration: ${part}" PROPERTIES LABELS integration TIMEOUT 600 FIXTURES_REQUIRED used_broker)
endforeach()
add_test(NAME "integration: opensearch" COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/pytest.sh" "${PROJECT_BINARY_DIR}" test_elasticsearch.py)
set_tests_properties("integration: opensearch" PROPERTIES LABELS integration TIMEOUT 600 FIXTURES_REQUIRED used_broker
                                                          ENVIRONMENT MILLRACE_TEST_SEARCH=opensearch)
set_property(TEST "integration: apicurio" "integration: elasticsearch_crashes" "integration: loop" "integration: opensearch"
             APPEND PROPERTY LABELS slow)
# Without --all, the test builds Apicurio itself.
set_tests_properties("integration: apicurio" PROPERTIES TIMEOUT 1200)
# ctest starts the costliest tests first, so that none of them is left to run alone at the end.
set_tests_properties("integration: manual" "integration: outbox" "integration: read_models" "integration: registry"
                     "integration: sql_kafka" "integration: elasticsearch" "integration: corrections" PROPERTIES COST 60)
