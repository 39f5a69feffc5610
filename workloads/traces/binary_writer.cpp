#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>
#include <utility>

#include "workloads/traces/binary_layout.hpp"
#include "workloads/traces/trace_reader.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::workloads {
namespace {

std::uint64_t flags_of(const sim::Request& request) {
  return (request.fill ? fill_flag : 0) | (request.keep_ttl ? keep_ttl_flag : 0) |
         (request.fixed_deadline ? fixed_deadline_flag : 0) | (request.untimed ? untimed_flag : 0);
}

/// All that the kinds of a block hold, as two numbers.
std::pair<std::uint64_t, std::uint64_t> kind_of(const sim::Request& request) {
  const auto packed = [](auto... parts) {
    std::uint64_t number = 0;
    ((number = number << 8 * sizeof parts | static_cast<std::uint64_t>(parts)), ...);
    return number;
  };
  return {packed(request.database, request.value.field_bytes, request.value.longest_bytes, request.value.type,
                 request.command, request.condition, static_cast<std::uint8_t>(flags_of(request))),
          packed(request.value.elements, request.key_bytes, request.family)};
}

class BinaryWriter : public TraceWriter {
 public:
  BinaryWriter(ByteSink sink, const TraceStart& start) : sink_{std::move(sink)} {
    payload_ = binary_trace_magic;
    put(binary_trace_version);
    pending_ = std::exchange(payload_, {});
    put(start.unix_time.count());
    payload_ += start.server;
    end_block(BlockKind::start);
  }

  void name_families(const std::vector<std::string>& names) override {
    for (; families_ < names.size(); ++families_) {
      payload_ = names[families_];
      end_block(BlockKind::family);
    }
  }

  void write(std::span<const sim::StoredKey> keys) override {
    for (; !keys.empty(); keys = keys.subspan(std::min(keys.size(), max_block_rows)))
      write_stored_keys(keys.first(std::min(keys.size(), max_block_rows)));
  }

  void write(std::span<const sim::Request> requests) override {
    while (!requests.empty()) {
      const auto some = requests.first(std::min(requests.size(), max_block_rows - requests_.size()));
      requests_.append_range(some);
      requests = requests.subspan(some.size());
      if (requests_.size() == max_block_rows) write_requests();
    }
  }

  void finish(const std::vector<std::string>& notes) override {
    if (!requests_.empty()) write_requests();
    for (const std::string& note : notes) {
      payload_ = note;
      end_block(BlockKind::note);
    }
    end_block(BlockKind::end);
    sink_(pending_);
  }

 private:
  void put(const auto& number) { payload_.append(reinterpret_cast<const char*>(&number), sizeof number); }

  void end_block(BlockKind block_kind) {
    const auto kind = static_cast<std::uint32_t>(block_kind);
    const BlockHeader header{kind, static_cast<std::uint32_t>(payload_.size()),
                             block_checksum(payload_, kind, blocks_++)};
    pending_.append(reinterpret_cast<const char*>(&header), sizeof header).append(payload_);
    payload_.clear();
    if (pending_.size() < max_block_bytes) return;
    sink_(pending_);
    pending_.clear();
  }

  void put_column(const auto& rows, auto value_of) {
    values_.resize(rows.size());
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
    for (std::uint64_t* place = values_.data(); const auto& row : rows) {
      const auto value = *place++ = static_cast<std::uint64_t>(value_of(row));
      least = std::min(least, value);
      most = std::max(most, value);
    }
    put_values(least, most);
  }

  void put_values(std::uint64_t least, std::uint64_t most) {
    std::uint64_t unit = 0;
    for (auto value = values_.begin(); value != values_.end() && unit != 1 && least != most; ++value)
      if (unit == 0 || (*value - least) % unit != 0) unit = std::gcd(unit, *value - least);
    unit = std::max<std::uint64_t>(unit, 1);
    const ColumnHeader header{.base = least, .unit = unit, .top = (most - least) / unit};
    put(header);
    const std::size_t width = (std::bit_width(header.top) + 7) / 8;
    if (width == 0) return;
    const std::size_t start = payload_.size();
    payload_.resize(start + values_.size() * width + sizeof(std::uint64_t));
    for (char* place = &payload_[start]; const std::uint64_t value : values_) {
      const std::uint64_t stored = unit == 1 ? value - least : (value - least) / unit;
      std::memcpy(std::exchange(place, place + width), &stored, sizeof stored);
    }
    payload_.resize(start + values_.size() * width);
  }

  void put_shapes(const auto& rows) {
    put(static_cast<std::uint32_t>(rows.size()));
    put_column(rows, [](const auto& row) { return row.family; });
    put_column(rows, [](const auto& row) { return row.database; });
    put_column(rows, [](const auto& row) { return row.key_bytes; });
    put_column(rows, [](const auto& row) { return row.value.type; });
    put_column(rows, [](const auto& row) { return row.value.elements; });
    put_column(rows, [](const auto& row) { return row.value.field_bytes + 256U * row.value.longest_bytes; });
  }

  void put_keys(const auto& rows) {
    put_column(rows, [](const auto& row) { return row.key; });
    put_column(rows, [](const auto& row) { return std::min(row.value.value_bytes, sim::max_value_bytes); });
    put_column(rows, [](const auto& row) { return row.slot; });
  }

  static std::int64_t within_limit(Duration span) { return std::clamp(span, Duration{}, max_recorded_ttl).count(); }

  void write_stored_keys(std::span<const sim::StoredKey> keys) {
    put_shapes(keys);
    put_keys(keys);
    put_column(keys, [](const sim::StoredKey& key) {
      return key.deadline
                 ? (std::clamp(*key.deadline - time_zero, -max_recorded_ttl, max_recorded_ttl) + max_recorded_ttl)
                           .count() +
                       1
                 : 0;
    });
    put_column(keys, [](const sim::StoredKey& key) { return key.idle ? within_limit(*key.idle) + 1 : 0; });
    put_column(keys, [](const sim::StoredKey& key) { return key.lfu_counter ? *key.lfu_counter + 1 : 0; });
    end_block(BlockKind::stored_keys);
  }

  /// What seldom differs between requests is stored once for each kind of request in the block.
  void write_requests() {
    boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> numbers;
    std::vector<sim::Request> kinds;
    std::vector<std::size_t> kind_numbers;
    kind_numbers.reserve(requests_.size());
    for (const sim::Request& request : requests_) {
      const auto [entry, is_new] = numbers.try_emplace(kind_of(request), kinds.size());
      if (is_new) kinds.push_back(request);
      kind_numbers.push_back(entry->second);
    }
    put_shapes(kinds);
    put_column(kinds, [](const sim::Request& kind) { return kind.command; });
    put_column(kinds, [](const sim::Request& kind) { return kind.condition; });
    put_column(kinds, flags_of);

    Instant time = requests_.front().at;
    put(static_cast<std::uint32_t>(requests_.size()));
    put((time - time_zero).count());
    put_column(kind_numbers, std::identity{});
    put_column(requests_,
               [&](const sim::Request& request) { return (request.at - std::exchange(time, request.at)).count(); });
    put_keys(requests_);
    put_column(requests_, [](const sim::Request& request) { return within_limit(request.ttl); });
    end_block(BlockKind::requests);
    requests_.clear();
  }

  ByteSink sink_;
  std::string pending_;
  std::string payload_;
  std::uint64_t blocks_ = 0;
  std::size_t families_ = 0;
  std::vector<sim::Request> requests_;
  std::vector<std::uint64_t> values_;
};

}  // namespace

std::unique_ptr<TraceWriter> binary_trace_writer(ByteSink sink, const TraceStart& start) {
  return std::make_unique<BinaryWriter>(std::move(sink), start);
}

}  // namespace evictsim::workloads
