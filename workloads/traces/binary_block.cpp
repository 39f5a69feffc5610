#include "workloads/traces/binary_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>

#include "sim/setup.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

constexpr auto last_stored_time = static_cast<std::uint64_t>(sim::max_run_time.count());

struct StoredColumn {
  std::uint64_t next() { return header.base + header.unit * std::min(next_stored(), header.top); }
  /// For a column in which any value will do.
  std::uint64_t next_unbounded() { return header.base + header.unit * next_stored(); }
  template <class Value>
  Value next_as() {
    return static_cast<Value>(next());
  }
  std::uint64_t next_stored() {
    bytes += width;
    return load_number<std::uint64_t>(bytes - width) & mask;
  }

  ColumnHeader header;
  const char* bytes = nullptr;
  std::size_t width = 0;
  std::uint64_t mask = 0;
};

struct ShapeColumns {
  void fill_next(auto& row) {
    row.family = families.next_as<std::uint16_t>();
    row.database = databases.next_as<std::uint8_t>();
    row.key_bytes = key_sizes.next_as<std::uint16_t>();
    const std::uint64_t lengths = field_sizes.next();
    row.value = {.elements = elements.next_as<std::uint32_t>(),
                 .field_bytes = static_cast<std::uint8_t>(lengths),
                 .type = types.next_as<sim::ValueType>(),
                 .longest_bytes = static_cast<std::uint16_t>(lengths / 256)};
  }
  StoredColumn families, databases, key_sizes, types, elements, field_sizes;
};

/// Takes the parts of a payload in turn.
class PayloadParts {
 public:
  explicit PayloadParts(const BlockPayload& payload) : payload_{payload}, rest_{payload.bytes} {}

  template <class Number>
  Number number() {
    return load_number<Number>(take(sizeof(Number)));
  }

  std::size_t rows() {
    rows_ = number<std::uint32_t>();
    payload_.require(rows_ > 0 && rows_ <= max_block_rows);
    return rows_;
  }

  StoredColumn column(std::uint64_t limit) {
    const auto header = number<ColumnHeader>();
    payload_.require(header.base + static_cast<__uint128_t>(header.unit) * header.top <= limit);
    const std::size_t width = (std::bit_width(header.top) + 7) / 8;
    return {header, take(rows_ * width), width, width == 0 ? 0 : UINT64_MAX >> (64 - 8 * width)};
  }

  ShapeColumns shape_columns() {
    payload_.require(payload_.families > 0);
    return {column(payload_.families - 1),
            column(sim::max_databases - 1),
            column(sim::max_key_bytes),
            column(static_cast<std::uint64_t>(sim::ValueType::sorted_set)),
            column(UINT32_MAX),
            column(256 * UINT16_MAX + UINT8_MAX)};
  }

 private:
  const char* take(std::size_t bytes) {
    payload_.require(bytes <= rest_.size());
    rest_.remove_prefix(bytes);
    return rest_.data() - bytes;
  }

  const BlockPayload& payload_;
  std::string_view rest_;
  std::size_t rows_ = 0;
};

void decode_kinds(PayloadParts& parts, std::vector<sim::Request>& kinds) {
  kinds.resize(parts.rows());
  ShapeColumns shapes = parts.shape_columns();
  StoredColumn commands = parts.column(sim::command_count - 1);
  StoredColumn conditions = parts.column(static_cast<std::uint64_t>(sim::Condition::if_present));
  StoredColumn flag_sets = parts.column(2 * untimed_flag - 1);
  for (sim::Request& kind : kinds) {
    const std::uint64_t flags = flag_sets.next();
    kind = sim::Request{.command = commands.next_as<sim::Command>(),
                        .condition = conditions.next_as<sim::Condition>(),
                        .fill = (flags & fill_flag) != 0,
                        .keep_ttl = (flags & keep_ttl_flag) != 0,
                        .fixed_deadline = (flags & fixed_deadline_flag) != 0,
                        .untimed = (flags & untimed_flag) != 0};
    shapes.fill_next(kind);
  }
}

/// A column that holds still is already in the kinds.
void set_from(StoredColumn column, std::span<sim::Request> requests, auto set) {
  if (column.width == 0) return;
  for (sim::Request& request : requests) set(request, column.next());
}

/// False if the times pass the limit.
bool lay_out(std::span<sim::Request> requests, std::uint64_t time, StoredColumn keys, auto next_kind, auto next_step) {
  std::uint64_t bits_reached = 0;  // No step is long enough to jump the top bits, so they show an overflow.
  for (sim::Request& request : requests) {
    constexpr std::size_t head = offsetof(sim::Request, ttl);
    static_assert(head == sizeof request.at + sizeof request.key);
    std::memcpy(reinterpret_cast<char*>(&request) + head, reinterpret_cast<const char*>(&next_kind()) + head,
                sizeof request - head);
    bits_reached |= time += next_step();
    request.at = Instant{Duration{time}};
    request.key = sim::KeyId{keys.next_unbounded()};
  }
  return bits_reached >> 62 == 0 && time <= last_stored_time;
}

}  // namespace

void BlockPayload::require(bool holds) const {
  if (!holds) throw InputError{file, fmt::format("block {} is damaged", number + 1)};
}

void decode_stored_keys(const BlockPayload& payload, std::vector<sim::StoredKey>& keys) {
  PayloadParts parts{payload};
  keys.resize(parts.rows());
  ShapeColumns shapes = parts.shape_columns();
  StoredColumn ids = parts.column(UINT64_MAX);
  StoredColumn sizes = parts.column(sim::max_value_bytes);
  StoredColumn slots = parts.column(sim::cluster_slots - 1);
  StoredColumn deadlines = parts.column(2 * max_recorded_ttl.count() + 1);
  StoredColumn idle_times = parts.column(max_recorded_ttl.count() + 1);
  StoredColumn counters = parts.column(UINT8_MAX + 1);
  for (sim::StoredKey& key : keys) {
    key = {.key = ids.next_as<sim::KeyId>(), .slot = slots.next_as<std::uint16_t>()};
    shapes.fill_next(key);
    key.value.value_bytes = sizes.next_as<std::uint32_t>();
    if (const auto time = deadlines.next_as<Duration>(); time > 0s)
      key.deadline = Instant{time - 1ns - max_recorded_ttl};
    if (const auto idle = idle_times.next_as<Duration>(); idle > 0s) key.idle = idle - 1ns;
    if (const std::uint64_t counter = counters.next(); counter > 0)
      key.lfu_counter = static_cast<std::uint8_t>(counter - 1);
  }
}

void decode_requests(const BlockPayload& payload, bool needs_slots, std::vector<sim::Request>& kinds,
                     std::vector<sim::Request>& requests) {
  PayloadParts parts{payload};
  decode_kinds(parts, kinds);
  requests.resize(parts.rows());
  const auto start = parts.number<std::uint64_t>();
  payload.require(start <= last_stored_time);
  const StoredColumn kind_numbers = parts.column(kinds.size() - 1);
  const StoredColumn steps = parts.column(last_stored_time);
  const StoredColumn keys = parts.column(UINT64_MAX);
  const StoredColumn sizes = parts.column(sim::max_value_bytes);
  const StoredColumn slots = parts.column(sim::cluster_slots - 1);
  const StoredColumn ttls = parts.column(max_recorded_ttl.count());
  for (sim::Request& kind : kinds) {
    kind.value.value_bytes = static_cast<std::uint32_t>(sizes.header.base);
    kind.slot = needs_slots ? static_cast<std::uint16_t>(slots.header.base) : 0;
    kind.ttl = Duration{ttls.header.base};
  }

  const auto lay_out_with = [&](auto next_kind) {
    if (steps.width == 0) return lay_out(requests, start, keys, next_kind, [step = steps.header.base] { return step; });
    return lay_out(requests, start, keys, next_kind, [column = steps] mutable { return column.next(); });
  };
  const auto only_kind = [kind = kinds[kind_numbers.header.base]] -> const sim::Request& { return kind; };
  const auto next_kind = [all = kinds.data(), column = kind_numbers] mutable -> const sim::Request& {
    return all[column.next()];
  };
  payload.require(kind_numbers.width == 0 ? lay_out_with(only_kind) : lay_out_with(next_kind));

  set_from(sizes, requests, [](sim::Request& request, std::uint64_t size) {
    request.value.value_bytes = static_cast<std::uint32_t>(size);
  });
  set_from(ttls, requests, [](sim::Request& request, std::uint64_t ttl) { request.ttl = Duration{ttl}; });
  if (needs_slots)
    set_from(slots, requests,
             [](sim::Request& request, std::uint64_t slot) { request.slot = static_cast<std::uint16_t>(slot); });
}

}  // namespace evictsim::workloads
