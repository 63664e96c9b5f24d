# Like the comparison, these do not link millrace.
add_library(large_state_parts STATIC join_rig.cpp joins.cpp ledger.cpp memory.cpp recovery.cpp rig.cpp targets.cpp)
target_link_libraries(large_state_parts PUBLIC compare_parts)

add_executable(large_state main.cpp)
target_link_libraries(large_state PRIVATE large_state_parts)
target_compile_options(large_state PRIVATE -O0)  # It is all CLI11, which runs once.

if(MILLRACE_TESTS)
  target_sources(compare_tests PRIVATE ledger_test.cpp)
  target_link_libraries(compare_tests PRIVATE large_state_parts)
endif()
