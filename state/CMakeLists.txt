millrace_layer(state ON millrace_codec USES RocksDB::rocksdb-shared)
