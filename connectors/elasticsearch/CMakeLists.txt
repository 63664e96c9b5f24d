find_package(OpenSSL 3 REQUIRED)
millrace_layer(elasticsearch ON millrace_engine USES millrace_http OpenSSL::Crypto)
target_compile_options(millrace_elasticsearch PRIVATE -O1)  # A write's time goes to the server.
add_library(millrace::elasticsearch ALIAS millrace_elasticsearch)
