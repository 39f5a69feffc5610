#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/request.hpp"

namespace evictsim::workloads {

enum class DumpType : std::uint8_t { string, hash, list, set, sorted_set, stream, array, module };
inline constexpr std::array<std::string_view, 8> dump_type_names{"string",     "hash",   "list",  "set",
                                                                 "sorted set", "stream", "array", "module"};

/// What a dump says of itself. Before RDB 7 that is only the format's version.
struct DumpMetadata {
  int rdb_version = 0;
  bool is_valkey = false;
  std::string release;               ///< Such as "7.2.4".
  std::optional<Duration> saved_at;  ///< Unix time, in whole seconds.
  std::optional<Bytes> used_memory;  ///< Of the server that saved it.
  bool is_32_bit = false;
  bool checksum_verified = false;  ///< Known at the end. False if the file has none.
  bool has_trailing_data = false;  ///< Known at the end. An append-only file goes on with commands.
};

/// One key of a dump.
struct DumpEntry {
  std::string_view key;  ///< Valid until the next entry is read.
  DumpType type = DumpType::string;
  std::int64_t elements = 1;
  sim::ValueShape value;  ///< A type that the model lacks is a list of about the same size.
  std::uint8_t database = 0;
  std::optional<Duration> deadline;  ///< Unix time.
  std::optional<Duration> idle;
  std::optional<std::uint8_t> lfu_counter;
};

}  // namespace evictsim::workloads
