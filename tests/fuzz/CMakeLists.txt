find_package(Snappy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)
add_library(fuzz_targets OBJECT codecs.cpp container_seeds.cpp files.cpp fuzzer.cpp kafka.cpp requests.cpp schemas.cpp
                                sql.cpp state_file.cpp text.cpp)
target_link_libraries(fuzz_targets PUBLIC millrace::millrace millrace::avro millrace::protobuf millrace::sql test_harness
                                          millrace_warnings batch_writer Snappy::snappy ZLIB::ZLIB zstd::libzstd_shared)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
  millrace_test(fuzz SOURCES fuzz_test.cpp ON fuzz_targets)
  target_compile_definitions(fuzz_tests PRIVATE MILLRACE_FUZZ_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/finds")
endif()
