millrace_test(core SOURCES time_test.cpp ON millrace_core)
