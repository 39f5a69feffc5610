#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/setup.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/binary_layout.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/read_ahead.hpp"

namespace evictsim::workloads {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t tile_rows = 256;

/// Its values never pass the limit that it was opened with, whatever its bytes are.
struct StoredColumn {
  std::uint64_t operator[](std::size_t row) const {
    return header.base + header.unit * std::min(load_number<std::uint64_t>(bytes + row * width) & mask, header.top);
  }
  [[nodiscard]] bool is_zero(std::size_t first, std::size_t rows) const {
    static constexpr std::array<char, tile_rows * sizeof(std::uint64_t)> zeros{};
    return header.base == 0 && std::memcmp(bytes + first * width, zeros.data(), rows * width) == 0;
  }
  template <class Value>
  [[nodiscard]] Value as(std::size_t row) const {
    return static_cast<Value>((*this)[row]);
  }

  ColumnHeader header;
  const char* bytes = nullptr;
  std::size_t width = 0;
  std::uint64_t mask = 0;
};

struct BinaryBlock {
  BlockKind kind{};
  std::uint64_t number = 0;
  std::uint64_t checksum = 0;
  std::size_t families = 0;  ///< Named before it.
  std::string buffer;        ///< With eight bytes to spare after the payload.
  std::string_view payload;
  std::vector<sim::Request> kinds;
  std::vector<sim::Request> requests;
  std::vector<sim::StoredKey> stored_keys;
};

[[noreturn]] void refuse_block(const InputFile& file, const BinaryBlock& block) {
  throw InputError{file.name(), fmt::format("block {} is damaged", block.number + 1)};
}

/// Takes the parts of a block's payload in turn.
class BlockDecoder {
 public:
  BlockDecoder(const InputFile& file, BinaryBlock& block) : file_{file}, block_{block}, rest_{block.payload} {}

  template <class Number>
  Number number() {
    return load_number<Number>(take(sizeof(Number)));
  }

  void decode_stored_keys() {
    block_.stored_keys.resize(rows());
    const ShapeColumns shapes = shape_columns();
    const StoredColumn keys = column(UINT64_MAX);
    const StoredColumn sizes = column(sim::max_value_bytes);
    const StoredColumn slots = column(sim::cluster_slots - 1);
    const StoredColumn deadlines = column(2 * max_recorded_ttl.count() + 1);
    const StoredColumn idle_times = column(max_recorded_ttl.count() + 1);
    const StoredColumn counters = column(UINT8_MAX + 1);
    for (std::size_t row = 0; row < rows_; ++row) {
      sim::StoredKey& key =
          block_.stored_keys[row] = {.key = keys.as<sim::KeyId>(row), .slot = slots.as<std::uint16_t>(row)};
      shapes.fill(key, row);
      key.value.value_bytes = sizes.as<std::uint32_t>(row);
      if (deadlines[row] > 0) key.deadline = Instant{deadlines.as<Duration>(row) - 1ns - max_recorded_ttl};
      if (idle_times[row] > 0) key.idle = idle_times.as<Duration>(row) - 1ns;
      if (counters[row] > 0) key.lfu_counter = static_cast<std::uint8_t>(counters[row] - 1);
    }
  }

  void decode_requests(bool needs_slots) {
    decode_kinds();
    block_.requests.resize(rows());
    auto time = number<std::uint64_t>();
    constexpr auto last_time = static_cast<std::uint64_t>(sim::max_run_time.count());
    require(time <= last_time);
    const StoredColumn kinds = column(block_.kinds.size() - 1);
    const StoredColumn steps = column(last_time);
    const StoredColumn keys = column(UINT64_MAX);
    const StoredColumn sizes = column(sim::max_value_bytes);
    const StoredColumn slots = column(sim::cluster_slots - 1);
    const StoredColumn ttls = column(max_recorded_ttl.count());
    for (sim::Request& kind : block_.kinds) {
      kind.value.value_bytes = sizes.as<std::uint32_t>(0);
      kind.ttl = ttls.as<Duration>(0);
    }
    // A few columns at a time fit in registers, and a tile of rows in the first-level cache.
    for (std::size_t first = 0; first < rows_; first += tile_rows) {
      const std::span<sim::Request> tile =
          std::span{block_.requests}.subspan(first, std::min(tile_rows, rows_ - first));
      const auto decode = [first, tile](StoredColumn stored, auto set) {
        stored.bytes += first * stored.width;
        for (sim::Request& request : tile) set(request, stored[0]), stored.bytes += stored.width;
      };
      const bool is_one_instant = steps.is_zero(first, tile.size());
      sim::Request blank = block_.kinds[kinds[first]];
      blank.at = Instant{Duration{time}};
      decode(keys,
             [blank](sim::Request& request, std::uint64_t key) { request = blank, request.key = sim::KeyId{key}; });
      if (kinds.width > 0) {
        decode(kinds, [blanks = block_.kinds.data()](sim::Request& request, std::uint64_t kind) {
          // Everything after the time and the key.
          constexpr std::size_t start = offsetof(sim::Request, ttl);
          static_assert(start == sizeof request.at + sizeof request.key);
          std::memcpy(reinterpret_cast<char*>(&request) + start, reinterpret_cast<const char*>(&blanks[kind]) + start,
                      sizeof request - start);
        });
      }
      if (!is_one_instant) {
        decode(steps, [time](sim::Request& request, std::uint64_t step) mutable {
          time = std::min(time + step, std::uint64_t{last_time});
          request.at = Instant{Duration{time}};
        });
        time = (tile.back().at - time_zero).count();
      }
      if (sizes.width > 0)
        decode(sizes, [](sim::Request& request, std::uint64_t size) {
          request.value.value_bytes = static_cast<std::uint32_t>(size);
        });
      if (ttls.width > 0) decode(ttls, [](sim::Request& request, std::uint64_t ttl) { request.ttl = Duration{ttl}; });
      if (needs_slots)
        decode(slots,
               [](sim::Request& request, std::uint64_t slot) { request.slot = static_cast<std::uint16_t>(slot); });
    }
  }

 private:
  struct ShapeColumns {
    void fill(auto& into, std::size_t row) const {
      into.family = families.as<std::uint16_t>(row);
      into.database = databases.as<std::uint8_t>(row);
      into.key_bytes = key_sizes.as<std::uint16_t>(row);
      into.value = {.elements = elements.as<std::uint32_t>(row),
                    .field_bytes = field_sizes.as<std::uint8_t>(row),
                    .type = types.as<sim::ValueType>(row)};
    }
    StoredColumn families, databases, key_sizes, types, elements, field_sizes;
  };

  ShapeColumns shape_columns() {
    require(block_.families > 0);
    return {column(block_.families - 1), column(sim::max_databases - 1),
            column(sim::max_key_bytes),  column(static_cast<std::uint64_t>(sim::ValueType::sorted_set)),
            column(UINT32_MAX),          column(UINT8_MAX)};
  }

  void decode_kinds() {
    block_.kinds.resize(rows());
    const ShapeColumns shapes = shape_columns();
    const StoredColumn commands = column(sim::command_count - 1);
    const StoredColumn conditions = column(static_cast<std::uint64_t>(sim::Condition::if_present));
    const StoredColumn flags = column(2 * untimed_flag - 1);
    for (std::size_t row = 0; row < rows_; ++row) {
      block_.kinds[row] = sim::Request{.command = commands.as<sim::Command>(row),
                                       .condition = conditions.as<sim::Condition>(row),
                                       .fill = (flags[row] & fill_flag) != 0,
                                       .keep_ttl = (flags[row] & keep_ttl_flag) != 0,
                                       .fixed_deadline = (flags[row] & fixed_deadline_flag) != 0,
                                       .untimed = (flags[row] & untimed_flag) != 0};
      shapes.fill(block_.kinds[row], row);
    }
  }

  void require(bool holds) const {
    if (!holds) refuse_block(file_, block_);
  }

  const char* take(std::size_t bytes) {
    require(bytes <= rest_.size());
    rest_.remove_prefix(bytes);
    return rest_.data() - bytes;
  }

  std::size_t rows() {
    rows_ = number<std::uint32_t>();
    require(rows_ > 0 && rows_ <= max_block_rows);
    return rows_;
  }

  StoredColumn column(std::uint64_t limit) {
    const auto header = number<ColumnHeader>();
    require(header.base + static_cast<__uint128_t>(header.unit) * header.top <= limit);
    const std::size_t width = (std::bit_width(header.top) + 7) / 8;
    return {header, take(rows_ * width), width, width == 0 ? 0 : UINT64_MAX >> (64 - 8 * width)};
  }

  const InputFile& file_;
  BinaryBlock& block_;
  std::string_view rest_;
  std::size_t rows_ = 0;
};

class BinaryTrace : public TraceReader {
 public:
  explicit BinaryTrace(const TraceInput& input) : input_{input} {
    std::array<char, binary_trace_magic.size() + sizeof binary_trace_version> head{};
    read_exactly(head);
    if (!std::ranges::equal(binary_trace_magic, std::span{head}.first(binary_trace_magic.size())))
      throw InputError{input.file.name(), "is not a converted trace"};
    if (const auto version = load_number<std::uint32_t>(&head[binary_trace_magic.size()]);
        version != binary_trace_version)
      throw InputError{input.file.name(),
                       fmt::format("is a converted trace of format {}, and this release reads format {}", version,
                                   binary_trace_version)};
    BinaryBlock& first = blocks_[read_ahead_.next().value_or(0)];
    unix_time_ = Duration{BlockDecoder{input.file, first}.number<std::int64_t>()};
    if (first.kind != BlockKind::start || unix_time_ < 0s || unix_time_ > max_recorded_time)
      refuse_block(input.file, first);
  }

  [[nodiscard]] std::optional<Duration> unix_time_at_zero() const override { return unix_time_; }
  [[nodiscard]] std::vector<std::string> notes() const override { return notes_; }

  std::span<sim::StoredKey> next_stored_keys() override {
    if (!find_rows() || unread_->kind != BlockKind::stored_keys) return {};
    return std::exchange(unread_, nullptr)->stored_keys;
  }

  std::span<sim::Request> next() override {
    while (!next_stored_keys().empty()) {
    }
    if (unread_ == nullptr) return {};
    if (unread_->requests.front().at < latest_) refuse_block(input_.file, *unread_);
    latest_ = unread_->requests.back().at;
    return std::exchange(unread_, nullptr)->requests;
  }

 private:
  static constexpr std::size_t max_notes = 100;

  /// Reads on to a block of keys or requests. False at the end.
  bool find_rows() {
    while (unread_ == nullptr) {
      const std::optional<std::size_t> slot = read_ahead_.next();
      if (!slot) return false;
      BinaryBlock& block = blocks_[*slot];
      if (block.kind == BlockKind::requests || block.kind == BlockKind::stored_keys) unread_ = &block;
      if (block.kind == BlockKind::note && notes_.size() < max_notes) notes_.emplace_back(block.payload);
      if (block.kind == BlockKind::family &&
          (block.families == sim::max_families || input_.keys.family_named(block.payload) != block.families))
        refuse_block(input_.file, block);
    }
    return true;
  }

  void read_exactly(std::span<char> into) const {
    if (input_.file.read(into) < into.size())
      throw InputError{input_.file.name(), "is truncated: its end mark is missing"};
  }

  bool load(BinaryBlock& block) {
    if (ended_) {
      if (!input_.file.peek(1).empty())
        throw InputError{input_.file.name(), "goes on after its end mark; converted traces cannot be joined"};
      return false;
    }
    std::array<char, sizeof(BlockHeader)> bytes{};
    read_exactly(bytes);
    const auto header = load_number<BlockHeader>(bytes.data());
    block.number = blocks_loaded_++;
    if (header.kind == 0 || header.kind > static_cast<std::uint32_t>(BlockKind::end) || header.size > max_block_bytes)
      refuse_block(input_.file, block);
    block.kind = static_cast<BlockKind>(header.kind);
    block.checksum = header.checksum;
    block.families = block.kind == BlockKind::family ? families_loaded_++ : families_loaded_;
    block.buffer.resize(std::max(block.buffer.size(), header.size + sizeof(std::uint64_t)));
    read_exactly({block.buffer.data(), header.size});
    block.payload = {block.buffer.data(), header.size};
    ended_ = block.kind == BlockKind::end;
    return true;
  }

  void decode(BinaryBlock& block) const {
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION  // A fuzzer cannot guess checksums, and would test nothing else.
    if (block_checksum(block.payload, static_cast<std::uint32_t>(block.kind), block.number) != block.checksum)
      refuse_block(input_.file, block);
#endif
    if (block.kind == BlockKind::requests) BlockDecoder{input_.file, block}.decode_requests(input_.options.needs_slots);
    if (block.kind == BlockKind::stored_keys) BlockDecoder{input_.file, block}.decode_stored_keys();
  }

  TraceInput input_;
  std::uint64_t blocks_loaded_ = 0;
  std::size_t families_loaded_ = 0;
  bool ended_ = false;
  std::array<BinaryBlock, ReadAhead::max_slots> blocks_;

  BinaryBlock* unread_ = nullptr;
  Duration unix_time_{};
  Instant latest_;
  std::vector<std::string> notes_;
  ReadAhead read_ahead_{[this](std::size_t slot) { return load(blocks_[slot]); },
                        [this](std::size_t slot) { decode(blocks_[slot]); }};
};

bool is_binary_trace(InputFile& file, const TraceOptions& /*options*/) {
  return file.peek(4).starts_with(binary_trace_magic.substr(0, 4));
}

std::unique_ptr<TraceReader> open_binary_trace(const TraceInput& input) { return std::make_unique<BinaryTrace>(input); }

}  // namespace

std::uint64_t block_checksum(std::string_view payload, std::uint32_t kind, std::uint64_t number) {
  return XXH3_64bits(payload.data(), payload.size()) + (number << 8) + kind;
}

const TraceFormat binary_format{
    .name = "evictsim", .recognises = is_binary_trace, .open = open_binary_trace, .has_key_text = false};

}  // namespace evictsim::workloads
