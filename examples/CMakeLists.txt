add_executable(visits visits.cpp)
target_link_libraries(visits PRIVATE millrace::millrace millrace_warnings)
