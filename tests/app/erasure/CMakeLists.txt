millrace_test(erasure SOURCES key_file_test.cpp key_topic_test.cpp keyring_test.cpp sql_test.cpp
              ON test_support millrace::sql PROPERTIES FIXTURES_REQUIRED used_broker)
add_dependencies(erasure_tests millrace sealed_purchases window_stats)
target_compile_definitions(erasure_tests PRIVATE MILLRACE_FORMATS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests/formats")
target_compile_options(erasure_tests PRIVATE -O0)
set_target_properties(erasure_tests PROPERTIES UNITY_BUILD ON)
