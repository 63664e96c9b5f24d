add_executable(soak_program soak_program.cpp)
target_link_libraries(soak_program PRIVATE millrace::millrace millrace_warnings)
target_compile_options(soak_program PRIVATE -O1)
