foreach(program IN ITEMS order_generator orders_per_minute window_stats)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE millrace::millrace millrace_warnings)
endforeach()
target_link_libraries(window_stats PRIVATE millrace::avro)
target_link_libraries(order_generator PRIVATE CLI11::CLI11 fmt::fmt)
target_compile_options(order_generator PRIVATE -O1)  # Most of it is CLI11, which runs once.

# The benchmark's job is an ordinary program, so it is part of every build.
add_executable(yardstick ../../bench/yardstick.cpp)
target_link_libraries(yardstick PRIVATE millrace::millrace millrace::avro millrace_warnings)

# The README builds this example by its name. With the tests, examples/ declares it.
if(NOT MILLRACE_TESTS)
  add_executable(clicks_per_hour EXCLUDE_FROM_ALL ../../examples/clicks_per_hour.cpp)
  target_link_libraries(clicks_per_hour PRIVATE millrace::millrace millrace_warnings)
endif()

if(MILLRACE_SQL)
  add_executable(millrace millrace.cpp)
  target_link_libraries(millrace PRIVATE millrace::sql fmt::fmt millrace_warnings)
endif()

if(MILLRACE_POSTGRES)
  find_package(libpqxx 8 REQUIRED)
  add_executable(outbox_relay event_sealing.cpp outbox_relay.cpp)
  target_link_libraries(outbox_relay PRIVATE millrace::millrace millrace::avro millrace::postgres libpqxx::pqxx CLI11::CLI11
                                             fmt::fmt millrace_warnings)
  target_compile_options(outbox_relay PRIVATE -O0)
endif()

# These programs load the Parquet library from ../lib when they first need it.
if(MILLRACE_PARQUET)
  foreach(program IN ITEMS millrace window_stats yardstick)
    if(TARGET ${program})
      add_dependencies(${program} millrace_parquet)
    endif()
  endforeach()
endif()
