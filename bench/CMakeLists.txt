find_package(benchmark REQUIRED)

add_executable(micro_benchmarks cache_benchmark.cpp decode_benchmark.cpp window_benchmark.cpp)
target_link_libraries(micro_benchmarks PRIVATE millrace_dsl millrace_memory simdjson::simdjson benchmark::benchmark_main
                                               fmt::fmt millrace_warnings)

add_executable(join_yardstick join_yardstick.cpp)
target_link_libraries(join_yardstick PRIVATE millrace::millrace millrace_warnings)

add_executable(analytics_yardstick analytics_yardstick.cpp)
target_link_libraries(analytics_yardstick PRIVATE millrace::millrace millrace_warnings)

add_subdirectory(compare)
add_subdirectory(large_state)
