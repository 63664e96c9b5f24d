add_library(chaos_topology STATIC program.cpp)
target_link_libraries(chaos_topology PUBLIC millrace::millrace millrace::sql millrace_warnings)
target_include_directories(chaos_topology PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(chaos_topology PRIVATE -O1)

add_executable(chaos_program program_main.cpp)
target_link_libraries(chaos_program PRIVATE chaos_topology)
target_compile_options(chaos_program PRIVATE -O1)

# The input, the model and the comparison of results. The tests in cluster/ use them too.
add_library(chaos_workload STATIC feeder.cpp model.cpp payments.cpp reader.cpp verdict.cpp workload.cpp)
target_link_libraries(chaos_workload PUBLIC test_support PRIVATE fmt::fmt millrace_warnings)
target_compile_options(chaos_workload PRIVATE -O1)
add_dependencies(chaos_workload chaos_program)

add_executable(chaos broker_faults.cpp fault_report.cpp faults.cpp main.cpp patterns.cpp deployment.cpp stall_meter.cpp
                     worker.cpp)
target_link_libraries(chaos PRIVATE chaos_workload CLI11::CLI11 fmt::fmt millrace_warnings)
target_compile_options(chaos PRIVATE -O0)  # It mostly sleeps.
set_target_properties(chaos_workload chaos PROPERTIES UNITY_BUILD ON)

millrace_test(chaos SOURCES verdict_test.cpp ON chaos_workload)

set(short_run "chaos: Each kind of fault loses, doubles and changes nothing")
add_test(NAME "${short_run}" COMMAND chaos --seed 1 --logs "${PROJECT_BINARY_DIR}/chaos-logs")
set_tests_properties("${short_run}" PROPERTIES LABELS "chaos;slow" TIMEOUT 600)

set(patterns_run "chaos: Each input has one outcome, and no effect fires wrongly")
add_test(NAME "${patterns_run}" COMMAND chaos --patterns --faults 4 --seed 2 --logs "${PROJECT_BINARY_DIR}/chaos-logs")
set_tests_properties("${patterns_run}" PROPERTIES LABELS "chaos;slow" TIMEOUT 600)

set(cluster_run "chaos: Each kind of fault in a cluster of three brokers loses, doubles and changes nothing")
add_test(NAME "${cluster_run}" COMMAND chaos --brokers 3 --only broker,moved,answers,SIGTERM --seed 3
                                       --logs "${PROJECT_BINARY_DIR}/chaos-logs")
set_tests_properties("${cluster_run}" PROPERTIES LABELS "chaos;slow" TIMEOUT 900 COST 100 PROCESSORS 5)
