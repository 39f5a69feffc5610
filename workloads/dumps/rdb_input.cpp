#include "workloads/dumps/rdb_input.hpp"

#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <liblzf/lzf.h>

#include <algorithm>

#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

// An LZF token is a run of up to 32 literal bytes, or a copy of 3 to 264 earlier ones.
constexpr std::uint64_t longest_lzf_token = 33;
constexpr std::uint64_t longest_lzf_copy = 264;
constexpr std::uint64_t highest_lzf_ratio = longest_lzf_copy / 3;

/// The first tokens, enough to give `wanted` bytes. liblzf cannot stop early, and most blocks need only their header.
std::string_view leading_lzf_tokens(std::string_view tokens, std::uint64_t wanted) {
  std::size_t end = 0;
  for (std::uint64_t given = 0; given < wanted && end < tokens.size();) {
    const auto control = static_cast<std::uint8_t>(tokens[end]);
    given += control < 32 ? control + 1 : 3;
    end += control < 32 ? control + 2 : control < 224 ? 2 : 3;
  }
  return tokens.substr(0, end);
}

}  // namespace

std::uint64_t RdbInput::long_length(std::uint8_t lead) {
  if (lead > 0x81) fail("a length has an unknown form, so the dump is damaged");
  return big_endian_number(take(lead == 0x80 ? 4 : 8));
}

RdbString RdbInput::open_encoded_string(std::uint8_t lead) {
  const int form = lead - first_encoded_string;
  if (form > 3) fail("a string has an unknown form, so the dump is damaged");
  if (form == 3) {
    const std::uint64_t stored = length();
    const std::uint64_t expanded = length();
    if (stored == 0 || expanded / highest_lzf_ratio > stored)
      fail("a compressed string claims an impossible length, so the dump is damaged");
    return {.length = expanded, .stored = stored, .compressed = true};
  }
  const int unused_bits = 32 - (8 << form);
  const auto integer = static_cast<std::int32_t>(little_endian_number(take(1U << form)) << unused_bits) >> unused_bits;
  return {.length = fmt::format_int{integer}.size(), .integer = integer};
}

std::string_view RdbInput::text(const RdbString& string, std::uint64_t wanted) {
  if (string.integer) return text_ = fmt::format_int{*string.integer}.str();
  wanted = std::min(wanted, string.length);
  const std::uint64_t needed = std::min(string.stored, string.compressed ? 2 * wanted + longest_lzf_token : wanted);
  std::string_view bytes = string.stored <= unread_.size() ? take(string.stored) : gather(needed);
  if (bytes.size() < string.stored) skip(string.stored - bytes.size());
  if (!string.compressed) return bytes;

  if (wanted < string.length) bytes = leading_lzf_tokens(bytes, wanted);
  const std::uint64_t room = std::min(string.length, bytes.size() * highest_lzf_ratio * 2);
  if (text_.size() < room) text_.resize(room);
  const unsigned size = bytes.empty() ? 0
                                      : lzf_decompress(bytes.data(), static_cast<unsigned>(bytes.size()), text_.data(),
                                                       static_cast<unsigned>(room));
  if (size < wanted) fail("a compressed string cannot be expanded, so the dump is damaged");
  return {text_.data(), size};
}

// The copy grows with the bytes that are really there, never with a claimed length.
std::string_view RdbInput::gather(std::uint64_t count) {
  gathered_.clear();
  while (gathered_.size() < count) {
    if (unread_.empty()) refill(1);
    gathered_ += take(std::min<std::uint64_t>(unread_.size(), count - gathered_.size()));
  }
  return gathered_;
}

void RdbInput::skip_across_blocks(std::uint64_t count) {
  while (count > unread_.size()) {
    count -= take(unread_.size()).size();
    refill(1);
  }
  unread_.remove_prefix(count);
}

void RdbInput::release_read_bytes() {
  const std::size_t count = block_.size() - unread_.size();
  // ISA-L inverts the sum on the way in and out; the server's variant of CRC-64 does not.
  checksum_ = ~crc64_jones_refl(~checksum_, reinterpret_cast<const unsigned char*>(block_.data()), count);
  released_ += file_.skip(count);
  block_ = unread_;
}

void RdbInput::refill(std::size_t count) {
  release_read_bytes();
  block_ = unread_ = file_.peek(count);
  if (unread_.size() < count) fail("the dump ends too soon; it is truncated, or a length in it is damaged");
}

std::uint64_t RdbInput::checksum() {
  release_read_bytes();
  return checksum_;
}

bool RdbInput::has_more_than(std::size_t count) {
  release_read_bytes();
  block_ = unread_ = file_.peek(count + 1);
  return unread_.size() > count;
}

void RdbInput::fail(std::string_view cause) const {
  throw InputError{file_.name(), fmt::format("at byte {}: {}", released_ + block_.size() - unread_.size(), cause)};
}

}  // namespace evictsim::workloads
