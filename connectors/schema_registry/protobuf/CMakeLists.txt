find_package(protobuf CONFIG REQUIRED)
millrace_layer(protobuf ON millrace_registry protobuf::libprotobuf)
add_library(millrace::protobuf ALIAS millrace_protobuf)
