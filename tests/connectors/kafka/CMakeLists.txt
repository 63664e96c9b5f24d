millrace_test(kafka SOURCES call_with_timeout_test.cpp connections_test.cpp group_test.cpp kafka_log_test.cpp
                            provision_test.cpp
              ON test_support RdKafka::rdkafka
              PROPERTIES FIXTURES_REQUIRED used_broker)
