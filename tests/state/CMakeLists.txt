millrace_test(state SOURCES store_test.cpp ON test_support)
