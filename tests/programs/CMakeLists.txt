millrace_test(programs SOURCES replay_test.cpp run_test.cpp ON test_support PROPERTIES FIXTURES_REQUIRED used_broker)
add_dependencies(programs_tests order_generator orders_per_minute visits window_stats yardstick)
target_compile_definitions(programs_tests PRIVATE MILLRACE_EXAMPLES_DIRECTORY="${PROJECT_SOURCE_DIR}/examples")

add_test(NAME "programs: A worker starts on a new cluster" COMMAND programs_tests "[first]")
set_tests_properties("programs: A worker starts on a new cluster" PROPERTIES FIXTURES_SETUP used_broker)
