millrace_test(programs SOURCES replay_test.cpp run_test.cpp ON test_support)
add_dependencies(programs_tests order_generator orders_per_minute window_stats yardstick)
