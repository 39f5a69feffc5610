#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "workloads/input_error.hpp"
#include "workloads/traces/binary_block.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/read_ahead.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::workloads {
namespace {

static_assert(std::endian::native == std::endian::little);

struct BinaryBlock {
  BlockKind kind = BlockKind::start;
  std::uint64_t checksum = 0;
  std::string buffer;  ///< With eight bytes to spare after the payload.
  BlockPayload payload;
  std::vector<sim::Request> request_kinds;
  std::vector<sim::Request> requests;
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
    const BinaryBlock& first = blocks_[read_ahead_.next().value_or(0)];
    first.payload.require(first.kind == BlockKind::start && first.payload.bytes.size() >= sizeof unix_time_);
    unix_time_ = Duration{load_number<std::int64_t>(&first.payload.bytes.front())};
    first.payload.require(unix_time_ >= 0s && unix_time_ <= max_recorded_time);
  }

  [[nodiscard]] std::optional<Duration> unix_time_at_zero() const override { return unix_time_; }
  [[nodiscard]] std::vector<std::string> notes() const override { return notes_; }

  std::span<sim::StoredKey> next_stored_keys() override {
    if (!find_rows() || unread_->kind != BlockKind::stored_keys) return {};
    decode_stored_keys(std::exchange(unread_, nullptr)->payload, stored_keys_);
    return stored_keys_;
  }

  std::span<sim::Request> next() override {
    while (!next_stored_keys().empty()) {
    }
    if (unread_ == nullptr) return {};
    BinaryBlock& block = *std::exchange(unread_, nullptr);
    block.payload.require(block.requests.front().at >= std::exchange(reached_, block.requests.back().at));
    return block.requests;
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
      if (block.kind == BlockKind::note && notes_.size() < max_notes) notes_.emplace_back(block.payload.bytes);
      if (const BlockPayload& name = block.payload; block.kind == BlockKind::family)
        name.require(name.families < sim::max_families && input_.keys.family_named(name.bytes) == name.families);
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
    block.payload = {.file = input_.file.name(), .number = blocks_loaded_++};
    block.payload.require(header.kind > 0 && header.kind <= static_cast<std::uint32_t>(BlockKind::end) &&
                          header.size <= max_block_bytes);
    block.kind = static_cast<BlockKind>(header.kind);
    block.checksum = header.checksum;
    block.payload.families = block.kind == BlockKind::family ? families_loaded_++ : families_loaded_;
    block.buffer.resize(std::max(block.buffer.size(), header.size + sizeof(std::uint64_t)));
    read_exactly({block.buffer.data(), header.size});
    block.payload.bytes = {block.buffer.data(), header.size};
    ended_ = block.kind == BlockKind::end;
    return true;
  }

  void parse(BinaryBlock& block) const {
    const BlockPayload& payload = block.payload;
    payload.require(block_checksum(payload.bytes, std::to_underlying(block.kind), payload.number) == block.checksum);
    if (block.kind == BlockKind::requests)
      decode_requests(payload, input_.options.needs_slots, block.request_kinds, block.requests);
  }

  TraceInput input_;
  std::uint64_t blocks_loaded_ = 0;
  std::size_t families_loaded_ = 0;
  bool ended_ = false;
  std::array<BinaryBlock, ReadAhead::max_slots> blocks_;

  BinaryBlock* unread_ = nullptr;
  Duration unix_time_{};
  Instant reached_;
  std::vector<sim::StoredKey> stored_keys_;
  std::vector<std::string> notes_;
  ReadAhead read_ahead_{[this](std::size_t slot) { return load(blocks_[slot]); },
                        [this](std::size_t slot) { parse(blocks_[slot]); }};
};

bool is_binary_trace(InputFile& file, const TraceOptions& /*options*/) {
  return file.peek(4).starts_with(binary_trace_magic.substr(0, 4));
}

std::unique_ptr<TraceReader> open_binary_trace(const TraceInput& input) { return std::make_unique<BinaryTrace>(input); }

}  // namespace

std::uint64_t block_checksum(std::string_view payload, std::uint32_t kind, std::uint64_t number) {
  return XXH3_64bits(payload.data(), payload.size()) + (number << 8) + kind;
}

std::string server_of_converted_trace(InputFile& file) {
  constexpr std::size_t header_at = binary_trace_magic.size() + sizeof binary_trace_version;
  constexpr std::size_t payload_at = header_at + sizeof(BlockHeader);
  constexpr std::size_t longest_payload = 100;
  const std::string_view start = file.peek(payload_at + longest_payload).substr(0, payload_at + longest_payload);
  if (!start.starts_with(binary_trace_magic) || start.size() < payload_at) return "";
  const std::string_view payload = start.substr(payload_at, load_number<BlockHeader>(&start[header_at]).size);
  return std::string{payload.substr(std::min(payload.size(), sizeof(Duration)))};
}

const TraceFormat binary_format{
    .name = "evictsim", .recognises = is_binary_trace, .open = open_binary_trace, .has_key_text = false};

}  // namespace evictsim::workloads
