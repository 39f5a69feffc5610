// libCacheSim's binary format: packed records of a 32-bit time, a 64-bit id, a 32-bit size and a 64-bit index of the
// id's next request.
#include <fmt/format.h>

#include <algorithm>

#include "sim/random.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/read_ahead.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t oracle_record_bytes = 24;
constexpr std::size_t oracle_records_per_block = 4096;

struct OracleRecord {
  explicit OracleRecord(const char* bytes)
      : second{load_number<std::uint32_t>(bytes)},
        id{load_number<std::uint64_t>(bytes + 4)},
        size{load_number<std::uint32_t>(bytes + 12)},
        next{load_number<std::int64_t>(bytes + 16)} {}

  std::uint32_t second;
  std::uint64_t id;
  std::uint32_t size;
  std::int64_t next;
};

class OracleGeneralTrace : public TraceReader {
 public:
  explicit OracleGeneralTrace(const TraceInput& input)
      : input_{input},
        blank_{.ttl = input.options.ttl.value_or(Duration{}),
               .key_bytes = input.options.key_bytes.value_or(default_key_bytes),
               .family = input.keys.family_named("all"),
               .fill = true} {}

  std::span<sim::Request> next() override {
    const std::optional<std::size_t> slot = read_ahead_.next();
    return slot ? std::span{blocks_[*slot]} : std::span<sim::Request>{};
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    if (input_.options.key_bytes) return {};
    return {
        fmt::format("The trace has no key sizes, so keys count as {} bytes; --key-size sets that.", default_key_bytes)};
  }

 private:
  bool load(std::vector<sim::Request>& block) {
    block.resize(oracle_records_per_block);
    std::size_t count = 0;
    while (count < block.size()) {
      const std::string_view bytes = input_.file.peek(oracle_record_bytes);
      if (bytes.empty()) break;
      if (bytes.size() < oracle_record_bytes) fail("the file ends in the middle of it");
      const std::size_t whole = std::min(bytes.size() / oracle_record_bytes, block.size() - count);
      convert(&bytes.front(), std::span{block}.subspan(count, whole));
      input_.file.skip(whole * oracle_record_bytes);
      count += whole;
    }
    block.resize(count);
    if (input_.options.needs_slots)
      for (sim::Request& request : block)
        request.slot = sim::scramble(static_cast<std::uint64_t>(request.key)) % sim::cluster_slots;
    if (const std::optional<double> rate = input_.options.rate) {
      if (static_cast<double>(records_) / *rate > to_seconds(max_recorded_time)) fail("--rate is too low for so many");
      auto number = static_cast<double>(records_ - std::ssize(block));
      for (sim::Request& request : block) request.at = Instant{from_seconds(number++ / *rate)};
    }
    return count > 0;
  }

  void convert(const char* bytes, std::span<sim::Request> requests) {
    const sim::Request blank = blank_;
    std::uint32_t latest = latest_second_;
    for (sim::Request& request : requests) {
      const OracleRecord record{bytes};
      if (record.second < latest || record.size > sim::max_value_bytes) [[unlikely]]
        check(record, latest, &request - requests.data());
      latest = std::max(latest, record.second);
      request = blank;
      request.at = Instant{std::chrono::seconds{latest}};
      request.key = sim::KeyId{record.id};
      request.value.value_bytes = record.size;
      bytes += oracle_record_bytes;
    }
    latest_second_ = latest;
    records_ += std::ssize(requests);
  }

  void check(const OracleRecord& record, std::uint32_t latest, std::int64_t offset) const {
    if (record.size > sim::max_value_bytes) fail("its size is above the server's limit of 512 MB", offset);
    if (std::chrono::seconds{latest - record.second} > max_lateness && !input_.options.rate)
      fail(fmt::format("time goes back by {} s; --rate replaces the times", latest - record.second), offset);
  }

  [[noreturn]] void fail(std::string_view cause, std::int64_t offset = 0) const {
    throw InputError{input_.file.name(), fmt::format("record {}: {}", records_ + offset + 1, cause)};
  }

  TraceInput input_;
  sim::Request blank_;
  std::int64_t records_ = 0;
  std::uint32_t latest_second_ = 0;
  std::array<std::vector<sim::Request>, ReadAhead::max_slots> blocks_;
  ReadAhead read_ahead_{[this](std::size_t slot) { return load(blocks_[slot]); }, nullptr};
};

/// The format has no magic number. No text, and hardly any other data, has a plausible index in every record.
bool is_oracle_general(InputFile& file, const TraceOptions& /*options*/) {
  constexpr std::size_t sample_bytes = 64 * oracle_record_bytes;
  std::string_view bytes = file.peek(sample_bytes).substr(0, sample_bytes);
  if (bytes.size() < oracle_record_bytes || bytes.find_first_not_of('\0') == std::string_view::npos)
    return !bytes.empty() && file.name().contains(".oracleGeneral");
  for (; bytes.size() >= oracle_record_bytes; bytes.remove_prefix(oracle_record_bytes)) {
    const std::int64_t next = OracleRecord{&bytes.front()}.next;
    if (next != INT64_MAX && (next < -2 || next > std::int64_t{1} << 40)) return false;
  }
  return true;
}

std::unique_ptr<TraceReader> open_oracle_general(const TraceInput& input) {
  return std::make_unique<OracleGeneralTrace>(input);
}

}  // namespace

const TraceFormat oracle_general_format{
    .name = "oracleGeneral", .recognises = is_oracle_general, .open = open_oracle_general, .has_key_text = false};

}  // namespace evictsim::workloads
