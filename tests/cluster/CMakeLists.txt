add_executable(token_program token_program.cpp)
target_link_libraries(token_program PRIVATE chaos_topology)
target_compile_options(token_program PRIVATE -O1)

add_executable(cluster_tests acls.cpp failover_test.cpp fetcher_login_test.cpp fetcher_test.cpp lag_test.cpp login_test.cpp
                             outage_test.cpp permissions_test.cpp replication_test.cpp restart_test.cpp secure_broker.cpp)
target_link_libraries(cluster_tests PRIVATE chaos_workload millrace_http Catch2::Catch2WithMain fmt::fmt millrace_warnings)
target_compile_options(cluster_tests PRIVATE -O0)  # It mostly waits.
set_target_properties(cluster_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin" UNITY_BUILD ON)
add_dependencies(cluster_tests token_program window_stats)

# cluster_test(TAGS NAME [LABEL...]) runs the cases that TAGS selects in one process, so that they share a broker.
function(cluster_test tags name)
  add_test(NAME "cluster: ${name}" COMMAND cluster_tests "${tags}" --durations yes)
  set_tests_properties("cluster: ${name}" PROPERTIES LABELS "cluster;${ARGN}" TIMEOUT 900 COST 60)
endfunction()

cluster_test("[secure]~[slow]" "Logins and the permissions in the manual work")
cluster_test("[secure][slow]" "Tokens are renewed, denied permissions are named, and Kafka's own tools work" slow)
cluster_test("[failover]" "Workers come through the failures of one broker in three" slow)
cluster_test("[fetch]" "Both fetchers read the same from Java's producer and from a compacted topic" slow)
cluster_test("[fetch-cluster]" "The batch fetcher follows leaders, and no frozen broker holds up another" slow)
cluster_test("[outage]" "A worker waits out a broker that is away for a minute" slow)
cluster_test("[restart]" "Clients come through a restart of the broker" slow)
cluster_test("[replication]" "Topics are as replicated as the inputs, and a lost changelog costs no disk" slow)

# Three brokers keep two cores busy.
set_tests_properties("cluster: Workers come through the failures of one broker in three"
                     "cluster: The batch fetcher follows leaders, and no frozen broker holds up another"
                     "cluster: Topics are as replicated as the inputs, and a lost changelog costs no disk"
                     PROPERTIES PROCESSORS 4)
