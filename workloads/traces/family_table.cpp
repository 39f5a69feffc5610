#include "workloads/traces/family_table.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "workloads/traces/key_words.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_word_bytes = 40;
constexpr std::size_t max_first_words = 200;  // No application has more kinds of key; these are its customers.
constexpr std::size_t max_words_in_namespace = 32;
constexpr int max_prefix_words = 4;
/// A word that fewer keys share may be somebody's name, unless it is a common noun.
constexpr std::size_t enough_keys = 32;
/// When more first words than this come with only a key or two each, keys start with identifiers.
constexpr std::ptrdiff_t max_rare_words = 24;
constexpr std::size_t keys_of_rare_word = 2;

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }
bool ends_segment(char c) { return c == ':' || c == '/' || c == '|' || c == '#'; }

/// The length of the word that starts `text`, if a separator and something more follow it; else zero.
/// "page_view:7" starts with page_view, "user_7:cart" and "user_alice" with user, "al.b@c.org:x" with none.
std::size_t leading_word(std::string_view text) {
  std::size_t end = 0;
  const bool is_version = text.size() > 2 && text[0] == 'v' && is_ascii_digit(text[1]);
  if (is_version) end = is_ascii_digit(text[2]) ? 3 : 2;
  while (end < text.size() && is_ascii_letter(text[end])) ++end;
  if (end == 0 || end > max_word_bytes || end + 1 >= text.size()) return 0;
  if (ends_segment(text[end])) return end;
  if (!joins_words(text[end])) return 0;
  const std::size_t first = end;
  while (end < text.size() && (is_ascii_letter(text[end]) || joins_words(text[end]))) ++end;
  if (end <= max_word_bytes && end + 1 < text.size() && ends_segment(text[end])) return end;
  const std::string_view::iterator stop =
      std::ranges::find_if(text, [](char c) { return c == '@' || ends_segment(c); });
  return stop != text.end() && *stop == '@' ? 0 : first;
}

std::string_view segment_at(std::string_view key, std::size_t start) {
  key.remove_prefix(start);
  return {key.begin(), std::ranges::find_if(key, ends_segment)};
}

/// be:3f:0a:... starts with a byte, not a word.
bool starts_with_hardware_address(std::string_view key) {
  constexpr std::size_t three_bytes = 9;
  return key.size() > three_bytes && key[2] == key[5] && key[2] == key[8] && !is_ascii_letter(key[2]) &&
         key.find_first_not_of("0123456789abcdefABCDEF:-") >= three_bytes;
}

/// Distinct keys that share a prefix.
struct PrefixGroup {
  std::vector<std::string_view> keys;
  std::set<std::string_view> next_segments;
  bool is_identifier = false;
};
using PrefixGroups = std::map<std::string_view, PrefixGroup>;

/// Groups keys by their prefix up to the word at `start`. Of two neighbouring words, the one that varies more is the
/// identifier: "alice" in alice:cart and bob:cart, but not "cart" in cart:alice and cart:bob.
PrefixGroups group_by_word(const std::vector<std::string_view>& keys, std::size_t start, std::size_t enough_alike) {
  PrefixGroups groups;
  std::map<std::string_view, std::size_t> words_before;
  for (const std::string_view key : keys) {
    const std::size_t length = leading_word(key.substr(start));
    if (length == 0) continue;
    PrefixGroup& group = groups[key.substr(0, start + length)];
    group.keys.push_back(key);
    const std::string_view next = segment_at(key, start + length + 1);
    const bool is_word =
        next != "id" && std::ranges::all_of(next, [](char c) { return is_ascii_letter(c) || joins_words(c); });
    if (group.next_segments.insert(next).second && is_word && !next.empty()) ++words_before[next];
  }
  for (auto& [prefix, group] : groups) {
    std::size_t alike = 0;
    for (const std::string_view next : group.next_segments)
      if (const auto found = words_before.find(next); found != words_before.end())
        alike = std::max(alike, found->second);
    group.is_identifier = looks_like_identifier(prefix.substr(start)) ||
                          starts_with_hardware_address(group.keys[0].substr(start)) ||
                          (alike >= enough_alike && (start > 0 || alike > group.next_segments.size()));
  }
  return groups;
}

/// Applications name most kinds of key with common nouns. Many words with hardly a noun among them are somebody's
/// names.
bool are_names(const std::vector<std::string_view>& words) {
  constexpr std::ptrdiff_t many = 8;
  const std::ptrdiff_t nouns = std::ranges::count_if(words, is_kind_of_thing);
  return std::ssize(words) - nouns >= std::max(many, 4 * nouns);
}

bool is_abbreviation(std::string_view word) { return word.size() <= 3; }

std::string_view stem_of(std::string_view word) { return word.substr(0, word.find_first_of("_-.")); }

/// The family name of each word: cart_kiri, cart_tamo and many more like them are all "cart". Empty for an identifier.
std::map<std::string_view, std::string_view> names_for(const PrefixGroups& groups, std::size_t fewest_keys) {
  std::map<std::string_view, std::vector<std::string_view>> words_by_stem;
  for (const auto& [word, group] : groups)
    if (!group.is_identifier && group.keys.size() >= fewest_keys) words_by_stem[stem_of(word)].push_back(word);
  std::vector<std::string_view> stems;
  stems.reserve(words_by_stem.size());
  for (const auto& [stem, words] : words_by_stem)
    if (!is_abbreviation(stem) || is_kind_of_thing(stem)) stems.push_back(stem);
  const bool stems_are_names = are_names(stems);

  std::map<std::string_view, std::string_view> names;
  for (const auto& [stem, words] : words_by_stem) {
    if (stems_are_names && !is_abbreviation(stem) && !is_kind_of_thing(stem)) continue;
    const bool ends_are_names = are_names(words);
    for (const std::string_view word : words)
      names[word] = ends_are_names && !is_kind_of_thing(word) ? stem : without_names(word);
  }
  return names;
}

/// It can be shown however few keys have it, as it names nobody.
bool is_harmless(std::string_view word) { return word.size() == 1 || is_kind_of_thing(word); }

bool matches_glob(std::string_view glob, std::string_view text) {
  std::size_t at = 0;
  std::size_t after_star = 0;
  std::size_t retry = 0;
  for (std::size_t i = 0; i < text.size();) {
    if (at < glob.size() && glob[at] == '*') {
      after_star = ++at;
      retry = i;
      if (at == glob.size()) return true;
    } else if (at < glob.size() && (glob[at] == '?' || glob[at] == text[i])) {
      ++at;
      ++i;
    } else if (after_star > 0) {
      at = after_star;
      i = ++retry;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', at) == std::string_view::npos;
}

}  // namespace

FamilyTable::FamilyTable(const std::vector<FamilyPattern>& patterns) {
  for (const FamilyPattern& pattern : patterns) globs_.emplace_back(pattern.glob, number_of(pattern.name));
}

FamilyTable::Match FamilyTable::match(std::string_view key) const {
  for (const auto& [glob, family] : globs_)
    if (matches_glob(glob, key)) return {.family = family};
  std::size_t end = leading_word(key);
  if (end == 0) return {.family = other_};
  auto found = prefixes_.find(key.substr(0, end));
  if (found == prefixes_.end() && !closed_) return {};
  Verdict verdict = found == prefixes_.end() ? Verdict{.family = other_} : found->second;
  while (verdict.is_namespace) {
    end += 1 + leading_word(key.substr(end + 1));
    found = prefixes_.find(key.substr(0, end));
    if (found == prefixes_.end()) return {.family = verdict.family};
    verdict = found->second;
  }
  return {.family = verdict.family, .deciding_bytes = globs_.empty() && ends_segment(key[end]) ? end + 1 : 0};
}

bool FamilyTable::learn(std::span<const std::string_view> keys) {
  std::vector<std::string_view> fresh;
  for (const std::string_view key : keys)
    if (find(key) == undecided && !is_waiting(key)) fresh.push_back(key);
  if (fresh.empty()) return false;
  std::ranges::sort(fresh);
  fresh.erase(std::ranges::unique(fresh).begin(), fresh.end());

  const bool is_first_sample = prefixes_.empty();
  const PrefixGroups groups = group_by_word(fresh, 0, 3);
  const auto rare =
      std::ranges::count_if(groups, [](const auto& group) { return group.second.keys.size() <= keys_of_rare_word; });
  closed_ =
      closed_ || rare > max_rare_words || prefixes_.size() + std::max(waiting_.size(), groups.size()) > max_first_words;
  auto names = names_for(groups, closed_ ? std::max(enough_keys, fresh.size() / 20) : 1);
  for (const auto& [word, group] : groups) {
    const std::string_view name = names[word];
    if (name.empty()) {
      other_ = number_of(catch_all_family);
      if (!closed_) prefixes_[std::string{word}] = {.family = other_};
    } else if (!is_harmless(name) && !has_enough_keys(word, group.keys)) {
      other_ = number_of(catch_all_family);
    } else if (name != word || !is_first_sample || group.keys.size() * 2 < fresh.size() ||
               !split(group.keys, word, 1)) {
      prefixes_[std::string{word}] = {.family = number_of(name)};
    }
  }
  if (closed_ || std::ranges::any_of(fresh, [](std::string_view key) { return leading_word(key) == 0; }))
    other_ = number_of(catch_all_family);
  return true;
}

bool FamilyTable::is_waiting(std::string_view key) const {
  const auto word = waiting_.find(key.substr(0, leading_word(key)));
  return word != waiting_.end() && std::ranges::contains(word->second, key_id(key));
}

bool FamilyTable::has_enough_keys(std::string_view word, std::span<const std::string_view> new_keys) {
  const auto counted = waiting_.try_emplace(std::string{word}).first;
  if (counted->second.size() + new_keys.size() >= enough_keys) return waiting_.erase(counted), true;
  std::ranges::transform(new_keys, std::back_inserter(counted->second), key_id);
  return false;
}

std::uint16_t FamilyTable::settle(std::string_view key) const {
  const std::uint16_t family = find(key);
  return family == undecided && is_waiting(key) ? other_ : family;
}

/// A prefix that most keys share may be an application's namespace, with the kinds of key one word further on.
bool FamilyTable::split(const std::vector<std::string_view>& keys, std::string_view prefix, int depth) {
  const std::string_view last_word = prefix.substr(prefix.find_last_of(":/|#") + 1);
  if (depth == max_prefix_words || !ends_segment(keys[0][prefix.size()]) || introduces_name(last_word) ||
      without_names(last_word) != last_word)
    return false;
  PrefixGroups groups = group_by_word(keys, prefix.size() + 1, 2);
  if (groups.size() > max_words_in_namespace) return false;
  std::erase_if(groups,
                [](const auto& group) { return group.second.is_identifier || group.second.keys.size() < enough_keys; });
  std::size_t covered = 0;
  for (const auto& [longer, group] : groups) covered += group.keys.size();
  if (covered * 10 < keys.size() * 9) return false;
  // orders:acme and orders:initech are customers, where shop:order and shop:item are kinds of key.
  const auto is_noun = [&](const auto& group) { return is_kind_of_thing(group.first.substr(prefix.size() + 1)); };
  if (groups.size() > 1 && std::ranges::count_if(groups, is_noun) * 2 < std::ssize(groups)) return false;
  if (groups.size() == 1 && !split(groups.begin()->second.keys, groups.begin()->first, depth + 1)) return false;
  for (const auto& [longer, group] : groups)
    if (groups.size() > 1)
      prefixes_[std::string{longer}] = {
          .family = number_of({longer.begin(), without_names(longer.substr(prefix.size() + 1)).end()})};
  other_ = number_of(catch_all_family);
  prefixes_[std::string{prefix}] = {.family = other_, .is_namespace = true};
  return true;
}

std::uint16_t FamilyTable::number_of(std::string_view name) {
  const auto number = static_cast<std::uint16_t>(std::ranges::find(names_, name) - names_.begin());
  if (number == names_.size()) names_.emplace_back(name);
  return number;
}

}  // namespace evictsim::workloads
