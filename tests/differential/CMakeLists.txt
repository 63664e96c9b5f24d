set(script "${CMAKE_CURRENT_SOURCE_DIR}/peer.sh")

foreach(peer IN ITEMS kafka-streams flink)
  add_test(NAME "differential: The side of ${peer} builds" COMMAND "${script}" build ${peer})
  set_tests_properties("differential: The side of ${peer} builds" PROPERTIES LABELS "differential;slow" FIXTURES_SETUP peer RESOURCE_LOCK maven)
endforeach()

millrace_test(differential SOURCES agreement_test.cpp differences_test.cpp flink_test.cpp operations.cpp peer.cpp trial.cpp
              ON test_catalog millrace::millrace PROPERTIES LABELS slow FIXTURES_REQUIRED peer)
target_compile_definitions(differential_tests PRIVATE MILLRACE_PEER_SCRIPT="${script}")
set_target_properties(differential_tests PROPERTIES UNITY_BUILD ON)
set_source_files_properties(flink_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
