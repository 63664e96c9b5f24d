# The comparison does not link millrace, so it is an independent check of millrace's results. The code that checks and
# reports results is a separate library, because it is the only part that ./run test builds.
add_library(compare_results STATIC chart.cpp check.cpp measurements.cpp model.cpp report.cpp)
target_link_libraries(compare_results PUBLIC Boost::headers fmt::fmt millrace_warnings)

add_library(compare_parts STATIC
  analytics_model.cpp broker_bytes.cpp command_line.cpp file_replay.cpp kafka.cpp nexmark_events.cpp nexmark_model.cpp
  nexmark_sql_model.cpp orders.cpp process.cpp setup.cpp shaped_orders.cpp sql_script.cpp trial.cpp web_client.cpp workloads.cpp)
target_compile_definitions(compare_parts PRIVATE MILLRACE_SQL_QUERIES="${PROJECT_SOURCE_DIR}/bench/sql")
target_link_libraries(compare_parts PUBLIC compare_results RdKafka::rdkafka Threads::Threads PRIVATE CLI11::CLI11)
set_target_properties(compare_results compare_parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
# These files gain little from optimization and compile faster without it. An option of its own also keeps
# command_line.cpp, and so CLI11, out of the unity build.
set_source_files_properties(avro.cpp command_line.cpp hard.cpp http.cpp options.cpp threads.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(compare compare.cpp options.cpp)
target_link_libraries(compare PRIVATE compare_parts)

foreach(driver IN ITEMS avro hard http live threads)
  add_executable(${driver} ${driver}.cpp)
  target_link_libraries(${driver} PRIVATE compare_parts)
endforeach()

# The slow-link case uses the tests' proxy, which needs neither Catch2 nor millrace.
set(tests "${PROJECT_SOURCE_DIR}/tests")
target_sources(hard PRIVATE backlog_cases.cpp idle_cases.cpp shaped_input.cpp slow_link.cpp
                            "${tests}/support/proxy.cpp" "${tests}/support/socket.cpp")
target_include_directories(hard PRIVATE "${tests}")

add_executable(bare_loop bare_loop.cpp)
target_link_libraries(bare_loop PRIVATE compare_parts simdjson::simdjson)
