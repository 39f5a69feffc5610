#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace evictsim::workloads {

inline constexpr std::size_t max_csv_columns = 256;

/// Splits RFC 4180 text into rows of cells, in place, and trims the cells that are not quoted.
///
/// libcsv takes 50 ns to split a short row: longer than the engine takes to simulate it.
/// This finds the separators of 64 bytes at once, and so loads up to 64 bytes past the text.
class CsvSplitter {
 public:
  /// `text` ends with '\n'.
  CsvSplitter(std::span<char> text, char separator, bool has_quotes)
      : at_{text.data()}, end_{text.data() + text.size()}, separator_{separator}, quote_{has_quotes ? '"' : '\0'} {
    look_from(at_);
  }

  [[nodiscard]] bool is_done() const { return at_ == end_; }

  /// Reads the next row into `cells`. Returns how many it has, or zero if a quote is misplaced or never closed.
  [[gnu::always_inline]] std::size_t split_row() {
    ++lines;
    for (std::size_t count = 1;; ++count) {
      char* start = at_;
      char* stop = next_boundary();
      std::string_view& cell = cells[std::min(count - 1, max_csv_columns)];
      cell = {start, stop};
      // One test for quotes, spaces, carriage returns and empty cells.
      if (static_cast<unsigned char>(*start) <= '"' || (start != stop && static_cast<unsigned char>(stop[-1]) <= ' ')) {
        cell = trimmed({start, stop});
        if (quote_ != '\0' && cell.starts_with(quote_)) [[unlikely]] {
          stop = unquote(start + (cell.data() - start), cell);
          if (stop == nullptr) return 0;
        }
      }

      at_ = stop + 1;
      if (*stop == '\n') return count;
    }
  }

  /// The length of the longest start of `text` that holds only whole rows.
  static std::size_t whole_rows(std::string_view text, char separator) {
    for (std::size_t outside = 0, rows = 0;;) {
      const std::size_t quote = std::min(text.find('"', outside), text.size());
      if (const std::size_t line = text.substr(outside, quote - outside).rfind('\n'); line != std::string_view::npos)
        rows = outside + line + 1;
      if (quote == text.size()) return rows;
      const std::size_t before = quote == 0 ? std::string_view::npos : text.find_last_not_of(' ', quote - 1);
      outside = quote + 1;
      if (before != std::string_view::npos && text[before] != separator && text[before] != '\n') continue;
      for (outside = quote; text.substr(outside).starts_with('"');) {  // Once more for each doubled quote.
        outside = text.find('"', outside + 1) + 1;
        if (outside == 0) return rows;
      }
    }
  }

  std::array<std::string_view, max_csv_columns + 1> cells;
  std::int64_t lines = 0;  ///< Read so far. A quoted cell may hold line breaks.

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\r' || c == '\t'; }

  static std::string_view trimmed(std::string_view cell) {
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    while (!cell.empty() && is_blank(cell.front())) cell.remove_prefix(1);
    return cell;
  }

  void look_from(char* block) {
    block_ = block;
    boundaries_ = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + i));
      const __m128i found =
          _mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator_)) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n'));
      boundaries_ |= static_cast<std::uint64_t>(_mm_movemask_epi8(found)) << i;
    }
#else
    for (int i = 0; i < 64; ++i) boundaries_ |= std::uint64_t{block[i] == separator_ || block[i] == '\n'} << i;
#endif
  }

  char* next_boundary() {
    while (boundaries_ == 0) look_from(block_ + 64);
    char* boundary = block_ + std::countr_zero(boundaries_);
    boundaries_ &= boundaries_ - 1;
    return boundary;
  }

  /// Returns the boundary after the cell that opens at `quote`.
  char* unquote(char* quote, std::string_view& cell) {
    char* to = quote + 1;
    char* from = to;
    for (; from != end_; *to++ = *from++) {
      if (*from == '"') {
        ++from;
        if (*from != '"') break;
      }
      if (*from == '\n') ++lines;
    }
    cell = {quote + 1, to};
    while (from != end_ && *from != separator_ && is_blank(*from)) ++from;
    if (from == end_ || (*from != separator_ && *from != '\n')) {
      at_ = from == end_ ? end_ : std::find(from, end_, '\n') + 1;
      look_from(at_);
      return nullptr;
    }
    look_from(from + 1);
    return from;
  }

  char* at_;
  char* end_;
  char separator_;
  char quote_;
  char* block_ = nullptr;
  std::uint64_t boundaries_ = 0;  ///< A bit for each byte of the block that ends a cell still to come.
};

}  // namespace evictsim::workloads
