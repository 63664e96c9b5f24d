millrace_floor(state SOURCES directory_lock.cpp disk_claims.cpp key_order.cpp object_map.cpp object_type.cpp
                             rocks_disks.cpp rocks_files.cpp rocks_options.cpp rocks_snapshots.cpp sorted_changes.cpp
                             store.cpp task_state.cpp
               ON millrace_codec USES RocksDB::rocksdb-shared)
