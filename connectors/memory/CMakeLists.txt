millrace_floor(memory SOURCES local_topic.cpp memory_disks.cpp memory_log.cpp ON millrace_engine)
