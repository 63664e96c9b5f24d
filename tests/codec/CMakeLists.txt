file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
millrace_test(codec SOURCES ${sources} ON millrace_codec simdjson::simdjson)
