#include <millrace/state/rocks_options.hpp>

#include <cstdarg>

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/options.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t kib = 1024;

// Extracts a key's group for the Bloom filters. Table files record the name of this class, so change the name if the
// rule changes.
class Groups final : public rocksdb::SliceTransform {
 public:
  [[nodiscard]] const char* Name() const override { return "millrace.groups.1"; }
  [[nodiscard]] bool InDomain(const rocksdb::Slice& key) const override {
    return group_is_filtered(key.ToStringView());
  }
  [[nodiscard]] rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    return group_of(key.ToStringView());
  }
};

// Discards RocksDB's own log, which would take a file descriptor for each task. No error is lost, because the backend's
// owner gets it at the next call.
class NoLogFile final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace

// A group takes as much room in a filter as a key does. So only the groups of part 's' of a store, which holds
// sessions, are filtered.
bool group_is_filtered(std::string_view key) {
  const std::string_view group = group_of(key);
  const std::size_t name_end = group.find('\0');
  return name_end != std::string_view::npos && group.substr(name_end + 1).starts_with('s');
}

// Every option that affects the files on disk is set here, because RocksDB's defaults change between releases.
rocksdb::Options rocks_options(std::size_t memory_bytes) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 6;
  table.block_cache = rocksdb::NewLRUCache(memory_bytes, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // Indexes and filters are partitioned. Otherwise a cache that cannot hold them all would read megabytes for one
  // lookup.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.metadata_cache_options.top_level_index_pinning = rocksdb::PinningTier::kAll;
  table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kNone;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kLZ4Compression;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.prefix_extractor = std::make_shared<Groups>();

  // This counts the memtables and charges them to the block cache. The backends flush well before its limit.
  options.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(memory_bytes, table.block_cache);
  options.write_buffer_size = memory_bytes / 4;
  options.arena_block_size = 16 * kib;  // Each task that has written holds at least one block.

  // Many tasks that share one budget flush small files. Levelled compaction would rewrite a whole level after every few
  // of them.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 6;
  options.compaction_options_universal.min_merge_width = 4;
  options.compaction_options_universal.size_ratio = 50;
  options.compaction_options_universal.max_read_amp = 10;
  options.compaction_readahead_size = 128 * kib;

  options.max_open_files = 64;
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = 1024 * kib;
  options.allow_fallocate = false;
  options.skip_stats_update_on_db_open = true;
  options.info_log = std::make_shared<NoLogFile>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace millrace::detail
