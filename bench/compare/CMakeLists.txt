# The comparison does not link millrace, so that it is an outside check on millrace's results.
add_library(compare_parts STATIC
  broker_bytes.cpp chart.cpp check.cpp file_replay.cpp kafka.cpp measurements.cpp model.cpp nexmark_events.cpp nexmark_model.cpp orders.cpp
  process.cpp report.cpp setup.cpp shaped_orders.cpp trial.cpp web_client.cpp workloads.cpp)
target_link_libraries(compare_parts PUBLIC RdKafka::rdkafka Boost::headers CLI11::CLI11 fmt::fmt Threads::Threads
                                           millrace_warnings)
set_source_files_properties(avro.cpp hard.cpp http.cpp options.cpp setup.cpp threads.cpp PROPERTIES COMPILE_OPTIONS -O0)  # They are mostly CLI11.

add_executable(compare compare.cpp options.cpp)
target_link_libraries(compare PRIVATE compare_parts)

foreach(driver IN ITEMS avro hard http live threads)
  add_executable(${driver} ${driver}.cpp)
  target_link_libraries(${driver} PRIVATE compare_parts)
endforeach()

add_executable(bare_loop bare_loop.cpp)
target_link_libraries(bare_loop PRIVATE compare_parts simdjson::simdjson)

if(MILLRACE_TESTS)
  find_package(Catch2 3 REQUIRED)
  add_executable(compare_tests compare_test.cpp)
  target_link_libraries(compare_tests PRIVATE compare_parts Catch2::Catch2WithMain)
endif()
