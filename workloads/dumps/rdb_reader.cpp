#include "workloads/dumps/rdb_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "workloads/dumps/rdb_codes.hpp"
#include "workloads/dumps/rdb_values.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t rdb_signature_bytes = 9;
constexpr std::size_t transfer_mark_bytes = 40;  // `redis-cli --rdb -` leaves it after the dump.
constexpr int first_rdb_with_checksum = 5;
/// In the year 2242. Later deadlines, which people set to mean "never", would overflow a Duration.
constexpr std::int64_t latest_unix_second = std::int64_t{1} << 33;

std::optional<std::int64_t> leading_integer(std::string_view text) {
  std::int64_t number = 0;
  return std::from_chars(text.begin(), text.end(), number).ec == std::errc{} ? std::optional{number} : std::nullopt;
}

Duration bounded_milliseconds(std::uint64_t bits) {
  return 1ms * std::clamp<std::int64_t>(static_cast<std::int64_t>(bits), 0, latest_unix_second * 1000);
}

Duration bounded_seconds(std::uint64_t count) {
  return 1s * static_cast<std::int64_t>(std::min<std::uint64_t>(count, latest_unix_second));
}

}  // namespace

bool looks_like_dump(std::string_view head) { return head.starts_with("REDIS00") || head.starts_with("VALKEY0"); }

RdbReader::RdbReader(InputFile file)
    : input_{looks_like_dump(file.peek(rdb_signature_bytes))
                 ? std::move(file)
                 : throw InputError{file.name(), "is not a dump: it does not start as an RDB file does"}} {
  read_signature();
  while (RdbOpcode{next_code_ = input_.byte()} == RdbOpcode::metadata) read_metadata();
  if (const sim::Version* saver = facts().version) shapes_ = ShapeFitter{*saver};
}

ServerFacts RdbReader::facts() const {
  ServerFacts facts{.origin = file().name()};
  if (metadata_.release.empty()) return facts;
  facts.set_release(metadata_.is_valkey, metadata_.release);
  facts.is_32_bit = metadata_.is_32_bit;
  return facts;
}

void RdbReader::read_signature() {
  const std::string_view signature = input_.take(rdb_signature_bytes);
  metadata_.is_valkey = signature.starts_with('V');
  metadata_.rdb_version = static_cast<int>(leading_integer(signature.substr(6)).value_or(0));
  const int newest = metadata_.is_valkey ? newest_valkey_rdb : newest_redis_rdb;
  if (metadata_.rdb_version < 1 || metadata_.rdb_version > newest)
    throw InputError{file().name(), fmt::format("has RDB version {}; this release reads up to {}, and Valkey's {}",
                                                metadata_.rdb_version, newest_redis_rdb, newest_valkey_rdb)};
}

std::string_view RdbReader::read_name() {
  const RdbString head = input_.open_string();
  if (head.length > max_dump_key_bytes) input_.fail("a key is longer than the limit of 1 MB, or the dump is damaged");
  return input_.text(head, head.length);
}

void RdbReader::read_metadata() {
  constexpr std::size_t longest_value = 32;
  const std::string name{read_name()};
  const std::string_view value = input_.text(input_.open_string(), longest_value).substr(0, longest_value);
  const std::int64_t number = leading_integer(value).value_or(0);
  if (name == "valkey-ver" || (name == "redis-ver" && !metadata_.is_valkey)) {
    metadata_.release = value.substr(0, value.find_first_not_of("0123456789."));
    metadata_.is_valkey = name == "valkey-ver";
  }
  if (name == "ctime" && number > 0) metadata_.saved_at = bounded_seconds(number);
  if (name == "used-mem" && number > 0) metadata_.used_memory = Bytes{number};
  if (name == "redis-bits") metadata_.is_32_bit = number == 32;
}

void RdbReader::read_end() {
  ended_ = true;
  if (metadata_.rdb_version >= first_rdb_with_checksum) {
    const std::uint64_t computed = input_.checksum();
    const std::uint64_t stored = little_endian_number(input_.take(8));
    if (stored != 0 && stored != computed)
      throw InputError{file().name(), "the checksum does not match, so the dump is damaged; copy or save it again"};
    metadata_.checksum_verified = stored != 0;
  }
  metadata_.has_trailing_data = input_.has_more_than(transfer_mark_bytes);
}

bool RdbReader::next(DumpEntry& entry, std::string& names) {
  entry = {};
  for (; !ended_; next_code_ = input_.byte()) {
    switch (RdbOpcode{next_code_}) {
      case RdbOpcode::end: read_end(); return false;
      case RdbOpcode::deadline_s: entry.deadline = bounded_seconds(little_endian_number(input_.take(4))); break;
      case RdbOpcode::deadline_ms: entry.deadline = bounded_milliseconds(little_endian_number(input_.take(8))); break;
      case RdbOpcode::idle: entry.idle = bounded_seconds(input_.length()); break;
      case RdbOpcode::frequency: entry.lfu_counter = input_.byte(); break;
      case RdbOpcode::metadata: read_metadata(); break;
      case RdbOpcode::table_sizes: input_.skip_lengths(2); break;
      case RdbOpcode::slot_sizes: input_.skip_lengths(3); break;
      case RdbOpcode::function: input_.skip_string(); break;
      case RdbOpcode::early_function:
        input_.fail("a function is in the format of Redis 7.0's release candidates, which no release reads");
      case RdbOpcode::module_data:
        input_.skip_lengths(3);
        skip_module_items(input_);
        break;
      case RdbOpcode::database: {
        const std::uint64_t number = input_.length();
        if (number >= sim::max_databases)
          input_.fail(fmt::format("database {} is past the limit of {} databases", number, sim::max_databases));
        database_ = static_cast<std::uint8_t>(number);
        break;
      }
      case RdbOpcode::key_metadata:
        if (metadata_.is_valkey) {
          input_.skip_string();
          for (std::uint64_t ranges = input_.length(); ranges > 0; --ranges) input_.skip_lengths(2);
        } else {
          for (std::uint64_t classes = input_.length(); classes > 0; --classes) {
            input_.skip(4);
            skip_module_items(input_);
          }
        }
        break;
      default:
        names += read_name();
        entry.database = database_;
        read_rdb_value(input_, next_code_, metadata_.is_valkey, shapes_, entry);
        next_code_ = input_.byte();
        return true;
    }
  }
  return false;
}

}  // namespace evictsim::workloads
