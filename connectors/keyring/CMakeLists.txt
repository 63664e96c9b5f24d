find_package(OpenSSL 3 REQUIRED)
millrace_layer(keyring ON millrace_engine USES millrace_kafka OpenSSL::Crypto Threads::Threads)
