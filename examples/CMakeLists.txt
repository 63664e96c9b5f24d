foreach(example IN ITEMS bank_accounts clicks_per_hour login_alerts moving_average order_notifications order_read_models priced_orders retail_analytics sealed_purchases stock_levels thin_events unpaid_orders visits word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE millrace::millrace millrace_warnings)
  target_compile_options(${example} PRIVATE -O1)
endforeach()
target_link_libraries(order_read_models PRIVATE millrace::avro millrace::postgres millrace::redis)

add_library(example_http STATIC http.cpp)
target_link_libraries(example_http PRIVATE millrace::millrace Boost::url millrace_warnings)
target_compile_options(example_http PRIVATE -O0)  # Beast would take a minute to optimise.
target_link_libraries(order_notifications PRIVATE example_http)
target_link_libraries(thin_events PRIVATE example_http)
