#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "reports/documents/parts.hpp"
#include "reports/writers/writers.hpp"

namespace evictsim::reports {
namespace {

/// Streams the tree, since a library's own tree of a long series would take gigabytes.
class JsonWriter {
 public:
  explicit JsonWriter(int indented_levels, WriteOptions options = {})
      : options_{std::move(options)}, indented_levels_{indented_levels} {}

  std::string take() { return std::move(out_); }

  void write(const Data& data) {
    std::visit([this](const auto& value) { write_value(value); }, data.value);
  }

  void write_member(const Member& member) {
    start_item();
    out_.append(quoted(member.name)).append(": ");
    write(member.data);
  }

  void open(char bracket) {
    out_ += bracket;
    ++depth_;
    is_first_ = true;
  }

  void close(char bracket) {
    if (depth_-- <= indented_levels_ && !is_first_) new_line();
    out_ += bracket;
    is_first_ = false;
  }

 private:
  static std::string quoted(const std::string& text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  void new_line() { out_.append("\n").append(2 * static_cast<std::size_t>(depth_), ' '); }

  void start_item() {
    const bool follows_another = !std::exchange(is_first_, false);
    if (follows_another) out_ += ',';
    if (depth_ <= indented_levels_) new_line();
  }

  void write_value(std::monostate /*nothing*/) { out_ += "null"; }
  void write_value(bool flag) { out_ += flag ? "true" : "false"; }
  void write_value(std::integral auto number) { out_ += std::to_string(number); }
  void write_value(const std::string& text) { out_ += quoted(text); }
  void write_value(double number) {
    std::isfinite(number) ? append_number(out_, number) : write_value(std::monostate{});
  }

  void write_value(const List& list) {
    open('[');
    for (const Data& item : list) {
      options_.spill_if_long(out_);
      start_item();
      write(item);
    }
    close(']');
  }

  void write_value(const Record& record) {
    open('{');
    for (const Member& member : record) write_member(member);
    close('}');
  }

  void write_value(const Grid& grid) {
    std::vector<std::string> prefixes;
    prefixes.reserve(grid.names.size());
    for (const std::string& name : grid.names)
      prefixes.push_back((prefixes.empty() ? "{" : ", ") + quoted(name) + ": ");
    open('[');
    for (std::size_t row = 0; row < grid.rows; ++row) {
      options_.spill_if_long(out_);
      start_item();
      for (std::size_t column = 0; column < prefixes.size(); ++column) {
        out_ += prefixes[column];
        write_value(grid.at(row, column));
      }
      out_ += '}';
    }
    close(']');
  }

  WriteOptions options_;
  std::string out_;
  int indented_levels_;
  int depth_ = 0;
  bool is_first_ = true;
};

}  // namespace

void append_number(std::string& out, double number) {
  std::array<char, 32> digits{};
  const bool is_whole = std::abs(number) < 0x1p53 && number == static_cast<double>(static_cast<std::int64_t>(number));
  const auto written = is_whole ? std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(number))
                                : std::to_chars(digits.begin(), digits.end(), number);
  out.append(digits.data(), static_cast<std::size_t>(written.ptr - digits.data()));
}

std::string compact_json(const Data& data) {
  JsonWriter writer{0};
  writer.write(data);
  return writer.take();
}

std::string write_json(const Document& document, const WriteOptions& options) {
  JsonWriter writer{8, options};
  writer.open('{');
  writer.write_member({"format", result_format});
  for (const Member& member : document.data) writer.write_member(member);
  for (const Member& member : closing_data(document)) writer.write_member(member);
  writer.close('}');
  return writer.take() + "\n";
}

}  // namespace evictsim::reports
