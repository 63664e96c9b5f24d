millrace_test(files SOURCES input_test.cpp output_test.cpp ON millrace_files millrace_codec Threads::Threads)
