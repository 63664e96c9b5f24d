add_executable(frail_program frail_program.cpp)
target_link_libraries(frail_program PRIVATE millrace::millrace millrace_warnings)
target_compile_options(frail_program PRIVATE -O1)

add_executable(catalog_program catalog_program.cpp)
target_link_libraries(catalog_program PRIVATE millrace::millrace test_catalog millrace_warnings)
target_compile_options(catalog_program PRIVATE -O1)

millrace_test(commands
  SOURCES examples_test.cpp faults_test.cpp history_test.cpp moving_state_test.cpp operators_test.cpp patterns_test.cpp replay_test.cpp
          run_test.cpp speed_test.cpp workers_test.cpp
          backfill_test.cpp changes_test.cpp keys_and_starts_test.cpp many_partitions_test.cpp window_stats_test.cpp
  ON test_catalog millrace::millrace RdKafka::rdkafka
  PROPERTIES FIXTURES_REQUIRED used_broker)
add_dependencies(commands_tests catalog_program frail_program order_generator orders_per_minute window_stats yardstick
                 bank_accounts moving_average order_notifications thin_events priced_orders unpaid_orders visits word_count
                 login_alerts retail_analytics)
target_compile_definitions(commands_tests PRIVATE MILLRACE_EXAMPLES_DIRECTORY="${PROJECT_SOURCE_DIR}/examples")

add_test(NAME "commands: A worker starts on a new cluster" COMMAND commands_tests "[first]")
set_tests_properties("commands: A worker starts on a new cluster" PROPERTIES FIXTURES_SETUP used_broker)
