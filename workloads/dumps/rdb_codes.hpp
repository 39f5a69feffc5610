#pragma once

#include <cstdint>

// The bytes that lead the records of a dump.
namespace evictsim::workloads {

/// The server's RDB_OPCODE_ numbers. Any other byte is the type of a value.
enum class RdbOpcode : std::uint8_t {
  key_metadata = 243,  ///< In Valkey, a slot import in progress.
  slot_sizes = 244,
  function = 245,
  early_function = 246,
  module_data = 247,
  idle = 248,
  frequency = 249,
  metadata = 250,
  table_sizes = 251,
  deadline_ms = 252,
  deadline_s = 253,
  database = 254,
  end = 255,
};

/// The server's RDB_TYPE_ numbers.
enum class RdbType : std::uint8_t {
  string = 0,
  list = 1,
  set = 2,
  sorted_set_with_text_scores = 3,
  hash = 4,
  sorted_set = 5,
  first_module_form = 6,
  module = 7,
  hash_zipmap = 9,
  list_ziplist = 10,
  integer_set = 11,
  sorted_set_ziplist = 12,
  hash_ziplist = 13,
  list_of_ziplists = 14,
  stream = 15,
  hash_listpack = 16,
  sorted_set_listpack = 17,
  list_of_listpacks = 18,
  stream_with_counts = 19,
  set_listpack = 20,
  stream_with_active_times = 21,
  early_hash_with_ttls = 22,  ///< Valkey's own form, or that of Redis 7.4's release candidates.
  early_hash_listpack_with_ttls = 23,
  hash_with_ttls = 24,
  hash_listpack_with_ttls = 25,
  stream_with_producers = 26,
  stream_with_released_entries = 27,
  array = 28,
};

}  // namespace evictsim::workloads
