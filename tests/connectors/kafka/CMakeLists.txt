millrace_test(kafka SOURCES broker_monitor_test.cpp connections_test.cpp fetcher_test.cpp group_test.cpp
                            kafka_log_test.cpp producer_test.cpp provision_test.cpp record_batch_test.cpp
                            security_test.cpp timed_caller_test.cpp
              ON test_support batch_writer RdKafka::rdkafka
              PROPERTIES FIXTURES_REQUIRED used_broker)
