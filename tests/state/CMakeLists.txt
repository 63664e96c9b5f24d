millrace_test(state SOURCES disk_test.cpp store_test.cpp ON test_support)
