# These run the DSL's operators through the test driver, as users' tests do.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
millrace_test(operators SOURCES ${sources} ON millrace::millrace)
set_target_properties(operators_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
