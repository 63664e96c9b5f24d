# Like the comparison, these benchmarks do not link millrace.
add_library(large_state_model STATIC order_model.cpp)
target_link_libraries(large_state_model PUBLIC compare_results)

add_library(large_state_parts STATIC join_application.cpp joins.cpp targets.cpp memory.cpp recovery.cpp application.cpp)
target_link_libraries(large_state_parts PUBLIC compare_parts large_state_model)
# The first three files form one unit and the rest another, because joins.cpp and memory.cpp both define `mebibyte`.
set_target_properties(large_state_parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)

add_executable(large_state main.cpp)
target_link_libraries(large_state PRIVATE large_state_parts)
target_compile_options(large_state PRIVATE -O0)  # It only declares options.
