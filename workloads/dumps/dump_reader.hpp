#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/dumps/rdb_reader.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {

/// Hashing each key for its identity and its cluster slot takes a third of the time, and only a simulation needs them.
enum class KeyIdentities : std::uint8_t { wanted, unwanted };

/// Streams a dump as the engine loads it, in bounded memory. Time zero is the moment that it was saved.
class DumpReader {
 public:
  /// Reads as far as the first keys. `keys` must outlive the reader.
  DumpReader(InputFile file, Keys& keys, KeyIdentities identities = KeyIdentities::wanted);

  /// The next keys, valid until the next call. Empty means the end, with the checksum verified.
  std::span<const sim::StoredKey> next_batch();
  /// The file's own account of each key of that batch.
  [[nodiscard]] std::span<const DumpEntry> entries() const { return entries_; }

  [[nodiscard]] const DumpMetadata& metadata() const { return rdb_.metadata(); }
  [[nodiscard]] ServerFacts facts() const { return rdb_.facts(); }
  /// When it was saved. Dumps before RDB 7 do not say; then it is the earliest deadline of the first keys, or zero.
  [[nodiscard]] Duration unix_time_at_zero() const { return unix_time_at_zero_.value_or(Duration{}); }
  [[nodiscard]] std::optional<double> progress() const { return rdb_.file().progress(); }
  /// What was assumed or left out, as sentences for the report. Ask at the end.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  void read_entries();

  RdbReader rdb_;
  Keys& keys_;
  KeyIdentities identities_;
  std::optional<Duration> unix_time_at_zero_;
  std::string names_;
  std::vector<std::size_t> name_ends_;
  std::vector<std::string_view> name_views_;
  std::vector<DumpEntry> entries_;
  std::vector<sim::StoredKey> batch_;
  bool entries_are_new_ = true;
  std::int64_t unmodelled_keys_ = 0;
};

}  // namespace evictsim::workloads
