millrace_test(app SOURCES testing/driver_test.cpp worker/watchdog_test.cpp ON millrace::millrace)
set_target_properties(app_tests PROPERTIES UNITY_BUILD ON)
