#include "workloads/traces/binary_block.hpp"

#include <fmt/core.h>

#include <bit>

#include "sim/setup.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

constexpr auto last_stored_time = static_cast<std::uint64_t>(sim::max_run_time.count());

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

/// A column that holds still is already in the blanks. The copy lives in registers, as no request can alias it.
void set_from(StoredColumn& stored, std::span<sim::Request> requests, auto set) {
  if (stored.width == 0) return;
  StoredColumn column = stored;
  for (sim::Request& request : requests) set(request, column.next());
  stored = column;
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

void RequestDecoder::open(const BlockPayload& payload) {
  payload_ = payload;
  PayloadParts parts{payload};
  decode_kinds(parts, blanks_);
  const std::size_t rows = parts.rows();
  const auto start = parts.number<std::uint64_t>();
  payload.require(start >= time_ && start <= last_stored_time);
  time_ = start;
  kinds_ = parts.column(blanks_.size() - 1);
  steps_ = parts.column(last_stored_time);
  keys_ = parts.column(UINT64_MAX);
  sizes_ = parts.column(sim::max_value_bytes);
  slots_ = parts.column(sim::cluster_slots - 1);
  ttls_ = parts.column(max_recorded_ttl.count());
  for (sim::Request& blank : blanks_) {
    blank.value.value_bytes = static_cast<std::uint32_t>(sizes_.header.base);
    blank.slot = needs_slots_ ? static_cast<std::uint16_t>(slots_.header.base) : 0;
    blank.ttl = Duration{ttls_.header.base};
  }
  rows_left_ = rows;
}

void RequestDecoder::lay_out(std::span<sim::Request> requests, auto next_kind, auto next_step) {
  StoredColumn keys = keys_;
  std::uint64_t time = time_;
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
  payload_.require(bits_reached >> 62 == 0 && time <= last_stored_time);
  keys_ = keys;
  time_ = time;
}

std::span<sim::Request> RequestDecoder::decode(std::span<sim::Request> room) {
  const std::span<sim::Request> requests = room.first(std::min(room.size(), rows_left_));
  rows_left_ -= requests.size();
  const auto lay_out_with = [&](auto next_kind) {
    if (steps_.width == 0) return lay_out(requests, next_kind, [step = steps_.header.base] { return step; });
    lay_out(requests, next_kind, [steps = steps_]() mutable { return steps.next(); });
  };
  if (kinds_.width == 0) {
    lay_out_with([blank = blanks_[kinds_.header.base]]() -> const sim::Request& { return blank; });
  } else {
    lay_out_with(
        [blanks = blanks_.data(), kinds = kinds_]() mutable -> const sim::Request& { return blanks[kinds.next()]; });
  }
  for (StoredColumn* column : {&kinds_, &steps_}) column->bytes += requests.size() * column->width;

  set_from(sizes_, requests, [](sim::Request& request, std::uint64_t size) {
    request.value.value_bytes = static_cast<std::uint32_t>(size);
  });
  set_from(ttls_, requests, [](sim::Request& request, std::uint64_t ttl) { request.ttl = Duration{ttl}; });
  if (needs_slots_)
    set_from(slots_, requests,
             [](sim::Request& request, std::uint64_t slot) { request.slot = static_cast<std::uint16_t>(slot); });
  return requests;
}

}  // namespace evictsim::workloads
