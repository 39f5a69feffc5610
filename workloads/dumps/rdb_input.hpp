#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/traces/input_file.hpp"

namespace evictsim::workloads {

/// The head of a string, whose bytes follow.
struct RdbString {
  std::uint64_t length = 0;  ///< Of the text that it stands for.
  std::uint64_t stored = 0;  ///< Bytes in the file.
  bool compressed = false;
  std::optional<std::int32_t> integer;
};

/// The numbers and strings that a dump is made of, with the checksum of all that was read.
class RdbInput {
 public:
  explicit RdbInput(InputFile file) : file_{std::move(file)} {}

  /// Valid until the next read.
  std::string_view take(std::size_t count) {
    if (unread_.size() < count) [[unlikely]]
      refill(count);
    const std::string_view taken{unread_.begin(), unread_.begin() + count};
    unread_.remove_prefix(count);
    return taken;
  }
  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
  void skip(std::uint64_t count) {
    if (count <= unread_.size()) [[likely]]
      return unread_.remove_prefix(count);
    skip_across_blocks(count);
  }

  std::uint64_t length() { return length_after(byte()); }
  void skip_lengths(int count) {
    while (count-- > 0) length();
  }

  RdbString open_string() {
    const std::uint8_t lead = byte();
    if (lead >= first_encoded_string) return open_encoded_string(lead);
    const std::uint64_t size = length_after(lead);
    return {.length = size, .stored = size};
  }
  /// Returns its length.
  std::uint64_t skip_string() {
    const RdbString string = open_string();
    skip(string.stored);
    return string.length;
  }
  /// Reads an opened string to its end. Returns at least its first `wanted` bytes, valid until the next read.
  std::string_view text(const RdbString& string, std::uint64_t wanted);

  [[nodiscard]] std::uint64_t checksum();
  [[nodiscard]] bool has_more_than(std::size_t count);
  [[nodiscard]] const InputFile& file() const { return file_; }
  /// Throws InputError with the position.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  static constexpr std::uint8_t first_encoded_string = 0xC0;

  std::uint64_t length_after(std::uint8_t lead) {
    if (lead < 0x40) return lead;
    return lead < 0x80 ? (lead & 0x3FU) << 8 | byte() : long_length(lead);
  }
  std::uint64_t long_length(std::uint8_t lead);
  RdbString open_encoded_string(std::uint8_t lead);
  std::string_view gather(std::uint64_t count);
  void skip_across_blocks(std::uint64_t count);
  void release_read_bytes();
  void refill(std::size_t count);

  InputFile file_;
  std::string_view block_;
  std::string_view unread_;  ///< The end of `block_`.
  std::uint64_t released_ = 0;
  std::uint64_t checksum_ = 0;
  std::string gathered_;
  std::string text_;
};

[[nodiscard]] inline std::uint64_t little_endian_number(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = number << 8 | static_cast<std::uint8_t>(bytes[i]);
  return number;
}

[[nodiscard]] inline std::uint64_t big_endian_number(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char part : bytes) number = number << 8 | static_cast<std::uint8_t>(part);
  return number;
}

}  // namespace evictsim::workloads
