#include "scenarios/json/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "workloads/input_error.hpp"

namespace evictsim::scenarios::json {
namespace {

using Json = nlohmann::json;

/// Reads a document through before any of it is built.
class Vetter final : public nlohmann::json_sax<Json> {
 public:
  Vetter(std::string_view text, std::string_view file) : text_{text}, file_{file} {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t /*size*/) override {
    names_.emplace_back();
    if (names_.size() > max_depth) throw workloads::InputError{file_, fmt::format("nested over {} deep", max_depth)};
    return true;
  }
  bool end_object() override {
    names_.pop_back();
    return true;
  }
  bool key(string_t& name) override {
    if (names_.back().insert(name).second) return true;
    throw workloads::InputError{file_, fmt::format("\"{:.40}\" is given twice in one object", name)};
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view before = text_.substr(0, position - 1);
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));  // The rest quotes the file, which may not be a scenario.
    cause.remove_prefix(cause.find(cause.contains(" - ") ? "- " : "] ") + 2);
    if (text_.substr(before.size()).starts_with("\u201C") || text_.substr(before.size()).starts_with('\''))
      cause = "text must stand in straight double quotes";
    throw workloads::InputError{file_, 1 + std::ranges::count(before, '\n'), fmt::format("not valid JSON: {}", cause)};
  }

 private:
  std::string_view text_;
  std::string_view file_;
  std::vector<std::set<std::string>> names_;
};

/// Blanks what people add to JSON by hand: comments, a comma before a closing bracket, Markdown's fences and a web
/// page's no-break spaces.
std::string as_strict_json(std::string_view edited) {
  std::string text{edited};
  const auto end_of = [&](std::string_view mark, std::size_t from) {
    return std::min(edited.find(mark, from), edited.size() - mark.size()) + mark.size();
  };
  std::size_t last = 0;  // The latest letter that counts.
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = edited.substr(at);
    if (rest.starts_with("/*") || rest.starts_with("//") || rest.starts_with('#') || rest.starts_with("```")) {
      for (const std::size_t end = rest.starts_with("/*") ? end_of("*/", at + 2) : end_of("\n", at); at < end; ++at)
        if (text[at] != '\n') text[at] = ' ';
      continue;
    }
    if (rest.starts_with("\u00A0")) text.replace(at, 2, "  ");
    if ((text[at] == '}' || text[at] == ']') && text[last] == ',') text[last] = ' ';
    if (std::isspace(static_cast<unsigned char>(text[at])) == 0) last = at;
    if (text[at] == '"')
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    ++at;
  }
  return text;
}

std::string bracketed(char open, const std::vector<std::string>& items, char close) {
  constexpr std::size_t longest_line = 90;
  std::string line = fmt::format("{}{}{}", open, fmt::join(items, ", "), close);
  if (line.size() <= longest_line && !line.contains('\n')) return line;
  return boost::replace_all_copy(fmt::format("{}\n{}", open, fmt::join(items, ",\n")), "\n", "\n  ") + '\n' + close;
}

}  // namespace

Node Node::parse(std::string_view edited, const std::string& file) {
  const std::string text = as_strict_json(edited);
  Vetter vetter{text, file};
  Json::sax_parse(text, &vetter);
  return {std::make_shared<const Json>(Json::parse(text)), file, true};
}

Node Node::from_flag(std::string_view text, const std::string& flag) {
  if (text.starts_with('{') || text.starts_with('[') || text.starts_with('"')) return parse(text, flag);
  return {std::make_shared<const Json>(text), flag, true};
}

bool Node::is_null() const { return value_->is_null(); }
bool Node::is_object() const { return value_->is_object(); }
bool Node::is_list() const { return value_->is_array(); }

std::string Node::text() const {
  if (value_->is_structured()) fail(fmt::format("expected a single value, not an {}", value_->type_name()));
  if (value_->is_string()) return value_->get<std::string>();
  const std::string written = value_->dump();
  return written.ends_with(".0") ? written.substr(0, written.size() - 2) : written;  // As a setting takes 20.0 or 4e9.
}

std::string Node::json_text() const { return value_->dump(); }

std::vector<Node> Node::items() const {
  if (!is_list()) return {*this};
  std::vector<Node> nodes;
  for (const Json& item : *value_) nodes.push_back(child(item, std::to_string(nodes.size())));
  return nodes;
}

std::vector<std::pair<std::string, Node>> Node::members() const {
  if (!is_object()) fail("expected an object, in { }");
  std::vector<std::pair<std::string, Node>> nodes;
  for (const auto& member : value_->items()) nodes.emplace_back(member.key(), child(member.value(), member.key()));
  return nodes;
}

void Node::fail(std::string_view cause) const { throw workloads::InputError{place_, cause}; }

Node Node::child(const Json& value, std::string_view name) const {
  return {{value_, &value}, fmt::format("{}{}/{:.60}", place_, is_root_ ? ": " : "", name), false};
}

std::string string_text(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string list_text(const std::vector<std::string>& items) { return bracketed('[', items, ']'); }

std::string object_text(const Members& members) {
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const auto& [name, value] : members) items.push_back(string_text(name) + ": " + value);
  return bracketed('{', items, '}');
}

}  // namespace evictsim::scenarios::json
