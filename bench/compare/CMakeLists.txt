# The comparison does not link millrace, so that it is an outside check on millrace's results.
add_library(compare_parts STATIC check.cpp kafka.cpp model.cpp orders.cpp process.cpp report.cpp trial.cpp)
target_link_libraries(compare_parts PUBLIC RdKafka::rdkafka Boost::headers fmt::fmt millrace_warnings)

add_executable(compare compare.cpp options.cpp)
target_link_libraries(compare PRIVATE compare_parts CLI11::CLI11)

add_executable(bare_loop bare_loop.cpp)
target_link_libraries(bare_loop PRIVATE compare_parts simdjson::simdjson)

if(MILLRACE_TESTS)
  find_package(Catch2 3 REQUIRED)
  add_executable(compare_tests compare_test.cpp)
  target_link_libraries(compare_tests PRIVATE compare_parts Catch2::Catch2WithMain)
endif()
