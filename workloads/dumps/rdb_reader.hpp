#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "workloads/dumps/dump_entry.hpp"
#include "workloads/dumps/rdb_input.hpp"
#include "workloads/dumps/value_shapes.hpp"
#include "workloads/server_files/server_facts.hpp"

namespace evictsim::workloads {

inline constexpr int newest_redis_rdb = 14;
inline constexpr int newest_valkey_rdb = 80;
inline constexpr std::size_t max_dump_key_bytes = 1 << 20;

[[nodiscard]] bool looks_like_dump(std::string_view head);

/// Streams the keys of an RDB file. Throws InputError, with the byte's position, if it is damaged or too new.
class RdbReader {
 public:
  /// Reads the metadata at the start.
  explicit RdbReader(InputFile file);

  /// Reads the next key into `entry`, and adds its name to `names`; `entry.key` is the caller's to set.
  /// False at the end, once the checksum is verified.
  bool next(DumpEntry& entry, std::string& names);

  [[nodiscard]] const DumpMetadata& metadata() const { return metadata_; }
  /// The server that saved it.
  [[nodiscard]] ServerFacts facts() const;
  [[nodiscard]] const InputFile& file() const { return input_.file(); }

 private:
  void read_signature();
  void read_metadata();
  void read_end();
  std::string_view read_name();

  RdbInput input_;
  DumpMetadata metadata_;
  ShapeFitter shapes_{*sim::default_version};
  std::uint8_t next_code_ = 0;
  std::uint8_t database_ = 0;
  bool ended_ = false;
};

}  // namespace evictsim::workloads
