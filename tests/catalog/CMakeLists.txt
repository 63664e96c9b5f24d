add_library(test_catalog STATIC collections.cpp joins.cpp operator_job.cpp scenario.cpp streams.cpp tables.cpp)
target_link_libraries(test_catalog PUBLIC test_support PRIVATE fmt::fmt millrace_warnings)
target_compile_options(test_catalog PRIVATE -O1)
set_target_properties(test_catalog PROPERTIES UNITY_BUILD ON)
