#include "scenarios/packed_requests.hpp"

#include <array>
#include <cstring>
#include <type_traits>

namespace evictsim::scenarios {

static_assert(std::is_trivially_copyable_v<sim::Request>);

PackedRequests::PackedRequests(std::span<const sim::Request> requests)
    : first_{requests.front()}, count_{requests.size()} {
  using Words = std::array<Word, sizeof(sim::Request) / sizeof(Word)>;
  const auto words_of = [](const sim::Request& request) {
    Words words;
    std::memcpy(words.data(), &request, sizeof words);
    return words;
  };
  const Words first = words_of(first_);
  Words changes{};
  for (const sim::Request& request : requests) {
    const Words words = words_of(request);
#pragma GCC unroll 12
    for (std::size_t place = 0; place < words.size(); ++place) changes[place] |= words[place] ^ first[place];
  }
  for (std::size_t place = 0; place < changes.size(); ++place)
    if (changes[place] != 0) varying_.push_back(static_cast<std::uint8_t>(place));

  columns_.resize(varying_.size() * count_);
  Word* word = columns_.data();
  for (const std::size_t place : varying_)
    for (const sim::Request& request : requests)
      std::memcpy(word++, reinterpret_cast<const char*>(&request) + place * sizeof(Word), sizeof(Word));
}

void PackedRequests::unpack(std::vector<sim::Request>& requests) const {
  requests.assign(count_, first_);
  const Word* word = columns_.data();
  for (const std::size_t place : varying_)
    for (sim::Request& request : requests)
      std::memcpy(reinterpret_cast<char*>(&request) + place * sizeof(Word), word++, sizeof(Word));
}

Bytes PackedRequests::bytes() const { return Bytes{sizeof(Word)} * std::ssize(columns_) + Bytes{sizeof *this}; }

}  // namespace evictsim::scenarios
