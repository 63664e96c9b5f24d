millrace_test(programs SOURCES replay_test.cpp run_test.cpp ON test_support)
add_dependencies(programs_tests order_generator orders_per_minute visits window_stats yardstick)
target_compile_definitions(programs_tests PRIVATE MILLRACE_EXAMPLES_DIRECTORY="${PROJECT_SOURCE_DIR}/examples")
