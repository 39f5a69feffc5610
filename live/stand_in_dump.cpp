#include "live/stand_in_dump.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <map>
#include <utility>

#include "workloads/dumps/rdb_codes.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::live {
namespace {

using workloads::RdbOpcode;
using workloads::RdbType;

class RdbWriter {
 public:
  explicit RdbWriter(const std::filesystem::path& path) : file_{path, std::ios::binary} { file_ << "REDIS0009"; }

  RdbWriter& byte(auto value) { return file_.put(static_cast<char>(value)), *this; }
  RdbWriter& word(std::uint64_t ordered) { return file_.write(reinterpret_cast<char*>(&ordered), 8), *this; }
  RdbWriter& length(std::uint64_t count) { return count < 64 ? byte(count) : byte(0x81).word(htobe64(count)); }
  RdbWriter& text(std::string_view bytes) { return length(bytes.size()).file_ << bytes, *this; }

  /// A checksum of zero stands for none.
  bool finish() { return byte(RdbOpcode::end).word(0).file_.flush().good(); }

 private:
  std::ofstream file_;
};

/// The loader packs these plain collections as its settings allow.
void write_value(RdbWriter& out, std::string_view key, const sim::StoredKey& stored) {
  const sim::ValueShape& shape = stored.value;
  using enum RdbType;
  constexpr std::array records{string, string, string, hash, list, set, set, sorted_set};  // By sim::ValueType.
  const RdbType record = records[std::to_underlying(shape.type)];
  const std::string value = StandIns::value(shape);
  out.byte(record).text(key);
  if (record == string) {
    out.text(value);
    return;
  }
  out.length(shape.elements);
  for (std::int64_t number = 0; number < shape.elements; ++number) {
    if (record != list) out.text(StandIns::member(stored.key, shape, number));
    if (record == list || record == hash) out.text(value);
    if (record == sorted_set)
      out.word(htole64(std::bit_cast<std::uint64_t>(std::stod(StandIns::score(shape, number)))));
  }
}

}  // namespace

void write_stand_in_dump(const std::filesystem::path& path, std::span<const sim::StoredKey> keys,
                         Duration unix_time_at_zero, StandIns& stand_ins) {
  std::map<int, std::vector<const sim::StoredKey*>> databases;
  for (const sim::StoredKey& key : keys) databases[key.database].push_back(&key);

  RdbWriter out{path};
  for (const auto& [database, stored] : databases) {
    const auto with_ttl = std::ranges::count_if(stored, [](const auto* key) { return key->deadline.has_value(); });
    out.byte(RdbOpcode::database).length(database).byte(RdbOpcode::table_sizes).length(stored.size()).length(with_ttl);
    for (const sim::StoredKey* key : stored) {
      if (key->deadline) {
        const Duration left = std::max(*key->deadline, time_zero) - time_zero;
        out.byte(RdbOpcode::deadline_ms).word(htole64((unix_time_at_zero + left) / 1ms));
      }
      if (key->idle) out.byte(RdbOpcode::idle).length(*key->idle / 1s);
      if (key->lfu_counter) out.byte(RdbOpcode::frequency).byte(*key->lfu_counter);
      write_value(out, stand_ins.key(key->key, key->key_bytes), *key);
      if (sim::is_collection(key->value.type)) stand_ins.additions(key->key, database) = {key->value};
    }
  }
  if (!out.finish()) throw workloads::InputError{"TMPDIR", "has no room for the real server's copy of the snapshot"};
}

}  // namespace evictsim::live
