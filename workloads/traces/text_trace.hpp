#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/traces/member_change.hpp"
#include "workloads/traces/trace_reader.hpp"

namespace evictsim::workloads {

/// A parser may load this many bytes past the end of its text.
inline constexpr std::size_t text_padding = 80;

/// Whole lines of a text trace, and the requests that a parser makes of them on any thread.
struct TextChunk {
  [[nodiscard]] std::span<char> text() { return {buffer.data(), size}; }

  /// Appends a request for the key, whose text must lie in this chunk and be at most sim::max_key_bytes long.
  sim::Request& add(std::string_view key, Instant at) {
    if (at < earliest) earliest = at, earliest_line = lines;
    sim::Request& request = requests.emplace_back();
    request.at = at;
    request.key = key_id(key);
    request.key_bytes = static_cast<std::uint16_t>(key.size());
    if (needs_slots) request.slot = cluster_slot(key);
    const char* const start = key.data();
    const auto head = load_number<std::uint64_t>(start);
    Shortcut& shortcut = shortcuts[(static_cast<std::uint32_t>(head) * 0x9e3779b1U) >> 25];
    const bool is_known = key.size() > shortcut.length && (head & shortcut.masks[0]) == shortcut.bytes[0] &&
                          (load_number<std::uint64_t>(start + 8) & shortcut.masks[1]) == shortcut.bytes[1];
    request.family = is_known ? shortcut.family : look_up_family(key, shortcut);
    return request;
  }

  std::string buffer;  ///< The text ends with '\n'.
  std::size_t size = 0;
  bool is_cut = false;  ///< The file ended without that '\n'.
  bool is_last = false;

  std::int64_t lines = 0;  ///< Before the one being parsed.
  std::string fault;       ///< Why parsing stopped there, if it did.
  std::vector<sim::Request> requests;
  std::vector<std::uint32_t> repeats;  ///< How often each request stands; empty for once.
  std::vector<std::uint32_t> pairs;    ///< Where a row of a table became two requests.
  std::vector<MemberChange> member_changes;
  std::map<std::string, std::int64_t> tallies;
  Instant earliest;
  std::int64_t earliest_line = 0;

  /// A prefix that was seen lately, and its family.
  struct Shortcut {
    std::array<std::uint64_t, 2> bytes{};
    std::array<std::uint64_t, 2> masks{};
    std::size_t length = SIZE_MAX;
    std::uint16_t family = 0;
  };
  std::uint16_t look_up_family(std::string_view key, Shortcut& shortcut);

  bool needs_slots = true;
  std::shared_ptr<const FamilyTable> families;
  std::array<Shortcut, 128> shortcuts;
  std::vector<std::string_view> undecided_keys;
};

/// What is particular to one text format.
class TextFormat {
 public:
  struct Traits {
    std::int64_t skipped_lines = 0;  ///< Already consumed from the file.
    char line_end = '\n';
    std::size_t max_line_bytes = 1 << 20;
    bool has_times = true;
    bool has_sizes = true;
    bool spreads_seconds = false;
    bool may_run_backwards = false;
  };

  virtual ~TextFormat() = default;
  [[nodiscard]] virtual Traits traits() const = 0;

  /// The length of the longest start of `text` that holds only whole rows.
  [[nodiscard]] virtual std::size_t whole_rows(std::string_view text) const { return text.rfind('\n') + 1; }
  /// Runs on many threads at once.
  virtual void parse(TextChunk& chunk) const = 0;
  /// Runs for each chunk in the file's order.
  virtual void review(TextChunk& /*chunk*/) {}
  /// `tallies` are summed over the chunks.
  [[nodiscard]] virtual std::vector<std::string> notes(const std::map<std::string, std::int64_t>& tallies) const = 0;
};

/// The first lines of a text file, from which a format is recognised.
struct TextSample {
  explicit TextSample(InputFile& file);

  std::string text;  ///< Every line ends with '\n'.
  char line_end = '\n';
};

[[nodiscard]] std::unique_ptr<TraceReader> read_text_trace(const TraceInput& input, std::unique_ptr<TextFormat> format);

}  // namespace evictsim::workloads
