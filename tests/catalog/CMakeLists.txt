add_library(test_catalog STATIC analytics.cpp collections.cpp joins.cpp operator_job.cpp patterns.cpp scenario.cpp sql.cpp
                                streams.cpp tables.cpp)
target_link_libraries(test_catalog PUBLIC test_support PRIVATE millrace::sql fmt::fmt millrace_warnings)
target_compile_options(test_catalog PRIVATE -O1)
set_target_properties(test_catalog PROPERTIES UNITY_BUILD ON)
set_source_files_properties(analytics.cpp patterns.cpp sql.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
