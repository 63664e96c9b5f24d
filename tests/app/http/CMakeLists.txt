add_library(shop STATIC shop.cpp)
target_link_libraries(shop PUBLIC millrace::millrace millrace_warnings)
target_compile_options(shop PRIVATE -O1)
add_executable(shop_program shop_program.cpp)
target_link_libraries(shop_program PRIVATE shop)
target_compile_options(shop_program PRIVATE -O1)

millrace_test(http
  SOURCES browser.cpp findings_test.cpp fixture.cpp metrics_test.cpp page_test.cpp routes_test.cpp server_test.cpp
          service_test.cpp tls_test.cpp topic_pattern_test.cpp workers_test.cpp
          join_stores_test.cpp page_results_test.cpp page_status_test.cpp page_stores_test.cpp
  ON shop test_support millrace_http
  PROPERTIES FIXTURES_REQUIRED used_broker)
add_dependencies(http_tests shop_program order_generator orders_per_minute window_stats)
target_compile_options(http_tests PRIVATE -O0)  # It mostly waits.
set_target_properties(http_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_compile_definitions(http_tests PRIVATE MILLRACE_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}"
                                               MILLRACE_SCREENSHOTS_DIRECTORY="${PROJECT_BINARY_DIR}/screenshots")
