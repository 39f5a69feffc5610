#include "live/stand_ins.hpp"

#include <algorithm>

#include "sim/packed_integers.hpp"
#include "sim/random.hpp"

namespace evictsim::live {
namespace {

/// `number` in bytes that are never digits, which a server would store as an integer. Longer only if it must be.
std::string spelled_out(std::uint64_t number, std::size_t length) {
  constexpr std::uint64_t first_letter = '9' + 1;
  constexpr std::uint64_t letters = 256 - first_letter;
  std::string text;
  for (; number > 0; number /= letters) text += static_cast<char>(first_letter + number % letters);
  text.resize(std::max(length, text.size()), static_cast<char>(first_letter));
  return text;
}

}  // namespace

std::string StandIns::key(sim::KeyId id, std::size_t length) {
  if (length < short_keys_.size()) {
    auto& numbers = short_keys_[length];
    return spelled_out(numbers.try_emplace(id, numbers.size()).first->second, length);
  }
  std::string text{reinterpret_cast<const char*>(&id), sizeof id};
  text.resize(length, 'k');
  return text;
}

std::string StandIns::value(const sim::ValueShape& shape) {
  if (shape.type == sim::ValueType::small_integer) return "7";
  // Five digits are past the integers that a server shares, and nineteen ones still fit 64 bits.
  const bool is_integer = shape.type == sim::ValueType::integer;
  std::string text(is_integer ? std::clamp(shape.value_bytes, 5U, 19U) : shape.value_bytes, is_integer ? '1' : 'v');
  return text;
}

std::string StandIns::member(sim::KeyId id, const sim::ValueShape& shape, std::int64_t number) {
  constexpr std::uint64_t variants = 150;
  constexpr std::size_t longest_number = 5;
  const std::uint64_t variant = sim::scramble(static_cast<std::uint64_t>(id)) % variants;
  if (shape.type != sim::ValueType::integer_set) {
    const std::size_t length = shape.type == sim::ValueType::hash ? shape.field_bytes : shape.value_bytes;
    return length > longest_number ? spelled_out(number, length - 1) + spelled_out(variant, 1)
                                   : spelled_out(number, length);
  }
  const std::int64_t first_of_width = shape.value_bytes <= 2   ? 10'000
                                      : shape.value_bytes <= 4 ? 1'000'000'000
                                                               : 1'000'000'000'000'000'000;
  return std::to_string(first_of_width + number + (shape.value_bytes <= 2 ? 0 : 100'000 * variant));
}

std::string StandIns::score(const sim::ValueShape& shape, std::int64_t number) {
  constexpr std::size_t exact_digits = 15;
  const std::size_t bytes = shape.score_bytes();
  // The highest integers of a width need it. Any other size takes text, which has two bytes around it.
  const auto* width = std::ranges::find(sim::packed_integers, std::max(bytes, 2uz), &sim::PackedInteger::bytes);
  if (width != sim::packed_integers.end()) {
    const std::int64_t most = std::min(width->most, std::int64_t{1} << 40);
    return std::to_string(most - number % (most / 2));
  }
  return (bytes - 4 > exact_digits ? "-" : "") + std::string(std::min(bytes - 4, exact_digits), '1') + ".5";
}

}  // namespace evictsim::live
