millrace_floor(memory SOURCES local_topic.cpp memory_disks.cpp memory_group.cpp memory_log.cpp memory_seat.cpp
               ON millrace_engine)
