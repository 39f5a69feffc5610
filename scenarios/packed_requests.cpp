#include "scenarios/packed_requests.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace evictsim::scenarios {

static_assert(std::is_trivially_copyable_v<sim::Request>);

std::shared_ptr<PieceStore::Word> PieceStore::take(std::size_t words) {
  constexpr std::size_t page_words = (4 << 20) / sizeof(Word);
  if (words > unused_.size()) {
    const std::size_t size = std::max(words, page_words);
    page_ = std::make_shared<sim::PageBlock>(size * sizeof(Word));
    unused_ = {static_cast<Word*>(page_->data()), size};
  }
  return {page_, std::exchange(unused_, unused_.subspan(words)).data()};
}

PackedRequests::PackedRequests(std::span<const sim::Request> requests, PieceStore& store)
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

  columns_ = store.take(varying_.size() * count_);
  Word* word = columns_.get();
  for (const std::size_t place : varying_)
    for (const sim::Request& request : requests)
      std::memcpy(word++, reinterpret_cast<const char*>(&request) + place * sizeof(Word), sizeof(Word));
}

void PackedRequests::unpack(std::vector<sim::Request>& requests) const {
  requests.assign(count_, first_);
  const Word* word = columns_.get();
  for (const std::size_t place : varying_)
    for (sim::Request& request : requests)
      std::memcpy(reinterpret_cast<char*>(&request) + place * sizeof(Word), word++, sizeof(Word));
}

Bytes PackedRequests::bytes() const {
  return Bytes{sizeof(Word)} * static_cast<std::int64_t>(varying_.size() * count_) + Bytes{sizeof *this};
}

}  // namespace evictsim::scenarios
