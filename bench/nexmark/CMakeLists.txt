add_executable(nexmark joins.cpp main.cpp reports.cpp stateless.cpp windows.cpp)
target_link_libraries(nexmark PRIVATE millrace::millrace millrace_warnings)
