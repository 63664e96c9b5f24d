file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
millrace_test(engine SOURCES ${sources} ON test_support millrace::millrace)
