add_library(test_harness STATIC harness.cpp)
target_link_libraries(test_harness PUBLIC millrace_dsl millrace_memory PRIVATE fmt::fmt millrace_warnings)
target_include_directories(test_harness PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(test_harness PRIVATE -O1)

add_library(test_support STATIC broker.cpp broker_cluster.cpp cluster.cpp job.cpp kafka_node.cpp plain_client.cpp
                                partition_readings.cpp process.cpp proxy.cpp random_job.cpp socket.cpp ticket_judge.cpp web_server.cpp)
target_link_libraries(test_support PUBLIC test_harness millrace_kafka RdKafka::rdkafka Threads::Threads
                                   PRIVATE fmt::fmt millrace_warnings)
target_compile_definitions(test_support PRIVATE MILLRACE_PROGRAMS_DIRECTORY="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                                MILLRACE_KAFKA_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/run_kafka.sh")
target_compile_options(test_support PRIVATE -O1)

find_package(Crc32c CONFIG REQUIRED)
find_package(LZ4 REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)
add_library(batch_writer STATIC batch_writer.cpp)
target_link_libraries(batch_writer PUBLIC millrace_kafka
                                   PRIVATE Crc32c::crc32c LZ4::lz4 Snappy::snappy ZLIB::ZLIB zstd::libzstd_shared
                                           millrace_warnings)
target_include_directories(batch_writer PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(batch_writer PRIVATE -O0)
