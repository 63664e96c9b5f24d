millrace_test(simulation SOURCES plants.cpp savepoint_test.cpp simulation.cpp simulation_test.cpp ON test_support test_catalog)
