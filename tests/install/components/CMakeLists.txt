cmake_minimum_required(VERSION 3.26)
project(components CXX)
find_package(millrace 0.1 REQUIRED COMPONENTS avro elasticsearch postgres protobuf redis sql)
add_executable(components main.cpp)
target_link_libraries(components PRIVATE millrace::millrace millrace::avro millrace::postgres millrace::protobuf millrace::redis
                                         millrace::elasticsearch millrace::sql)

# Each public header compiles alone.
get_target_property(include millrace::millrace INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers "${include}/millrace/*.hpp")
add_library(headers INTERFACE)
target_sources(headers INTERFACE FILE_SET HEADERS BASE_DIRS "${include}" FILES ${headers})
target_link_libraries(headers INTERFACE millrace::millrace millrace::protobuf)
set_target_properties(headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)
