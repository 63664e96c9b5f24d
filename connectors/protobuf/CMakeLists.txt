find_package(protobuf CONFIG REQUIRED)
millrace_floor(protobuf SOURCES message_path.cpp protobuf.cpp ON millrace_registry protobuf::libprotobuf)
add_library(millrace::protobuf ALIAS millrace_protobuf)
