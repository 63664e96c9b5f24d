millrace_test(formats SOURCES corrections_test.cpp formats_test.cpp frozen_analytics.cpp frozen_changes.cpp
                              frozen_global_join.cpp frozen_job.cpp frozen_sql.cpp frozen_topics.cpp ON test_harness millrace::sql)
target_compile_definitions(formats_tests PRIVATE MILLRACE_FORMATS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(formats_tests PRIVATE -O0)
