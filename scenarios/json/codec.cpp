#include "scenarios/json/codec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <ranges>

#include "sim/spelling.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::scenarios::json {
namespace {

Form number_or_text(std::string words) { return {std::move(words), {{"type", R"(["number", "string"])"}}}; }

Form bounded(std::string_view kind, auto min, auto max) {
  Form form = number_or_text(fmt::format("{} from {} to {}", kind, min, max));
  form.schema.insert(form.schema.end(), {{"minimum", fmt::to_string(min)}, {"maximum", fmt::to_string(max)}});
  return form;
}

void add_new_objects(std::vector<FieldDescription>& fields, const std::vector<FieldDescription>& more) {
  for (const FieldDescription& field : more)
    if (std::ranges::none_of(fields,
                             [&](auto& known) { return known.object == field.object && known.name == field.name; }))
      fields.push_back(field);
}

}  // namespace

Codec<bool> truth() {
  return {
      {"true or false", {{"type", R"("boolean")"}}},
      [](const Node& node) { return position_of(node.text(), {"true", "false", "yes", "no"}, "value", node) % 2 == 0; },
      [](bool value) { return value ? "true" : "false"; }};
}

Codec<std::string> words(std::size_t longest) {
  return {{"text", {{"type", R"("string")"}}},
          [longest](const Node& node) {
            if (node.text().size() > longest) node.fail(fmt::format("too long; the limit is {} bytes", longest));
            return boost::trim_copy(node.text());
          },
          [](const std::string& text) { return text.empty() ? "" : string_text(text); }};
}

Codec<double> number(double min, double max) {
  return {bounded("number", min, max),
          [=](const Node& node) {
            return node.parsed([&](std::string_view text) { return workloads::parse_number(text, min, max); });
          },
          [](double value) { return fmt::to_string(value); }};
}

Codec<std::int64_t> count(std::int64_t min, std::int64_t max) {
  return {bounded("whole number", min, max),
          [=](const Node& node) {
            return node.parsed([&](std::string_view text) { return workloads::parse_count(text, min, max); });
          },
          [](std::int64_t value) { return fmt::to_string(value); }};
}

Codec<Duration> duration(Duration shortest) {
  return {number_or_text("duration"),
          [shortest](const Node& node) {
            const Duration span = node.parsed(workloads::parse_duration);
            if (span < shortest) node.fail(fmt::format("expected at least {}", workloads::duration_text(shortest)));
            return span;
          },
          [](Duration span) { return string_text(workloads::duration_text(span)); }};
}

Codec<Instant> instant() {
  return {number_or_text("time from the start"),
          [](const Node& node) { return time_zero + node.parsed(workloads::parse_duration); },
          [](Instant time) { return string_text(workloads::duration_text(time - time_zero)); }};
}

Codec<Bytes> size() {
  return {number_or_text("size"), [](const Node& node) { return node.parsed(workloads::parse_size); },
          [](Bytes bytes) { return string_text(workloads::size_text(bytes)); }};
}

Codec<std::size_t> choice(const std::vector<std::string_view>& names) {
  const std::vector quoted{std::from_range, names | std::views::transform(string_text)};
  return {{fmt::format("one of {}", fmt::join(names, ", ")), {{"enum", list_text(quoted)}}},
          [names](const Node& node) { return position_of(node.text(), names, "value", node); },
          [quoted](std::size_t position) { return quoted[position]; }};
}

Form list_form(const Form& item, std::size_t most) {
  return {"list of " + item.words,
          {{"type", R"("array")"}, {"maxItems", fmt::to_string(most)}, {"items", object_text(item.schema)}},
          item.fields};
}

Form any_form(const std::vector<Form>& forms) {
  Form any;
  std::vector<std::string> schemas;
  for (const Form& form : forms) {
    any.words += (schemas.empty() ? "" : ", or ") + form.words;
    schemas.push_back(object_text(form.schema));
    add_new_objects(any.fields, form.fields);
  }
  any.schema = {{"anyOf", list_text(schemas)}};
  return any;
}

std::string folded(std::string_view name) {
  std::string letters = sim::lower_case(name);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return letters;
}

std::size_t position_of(std::string_view name, const std::vector<std::string_view>& names, std::string_view kind,
                        const Node& node) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, folded(name), folded);
  if (found == names.end()) node.fail(fmt::format("unknown {} \"{:.40}\"; {}", kind, name, sim::suggest(name, names)));
  return found - names.begin();
}

Form Layout::form(std::string_view name) const {
  Form whole{.words = std::string{name}, .has_free_members = true};
  Members properties;
  std::vector<std::string> required;
  for (const auto& [index, row] : std::views::enumerate(fields)) {
    const bool is_required = row.need == Need::required;
    whole.fields.push_back({whole.words, std::string{row.name}, row.form.words, is_required ? "" : defaults[index],
                            std::string{row.help}});
    Members schema = row.form.schema;
    schema.emplace(schema.begin(), "description", string_text(row.help));
    properties.emplace_back(row.name, object_text(schema));
    if (is_required) required.push_back(string_text(row.name));
  }
  for (const FieldHeading& row : fields) add_new_objects(whole.fields, row.form.fields);
  whole.schema = {{"type", required.empty() ? R"(["object", "boolean"])" : R"("object")"},
                  {"additionalProperties", "false"},
                  {"required", list_text(required)},
                  {"properties", object_text(properties)}};
  return whole;
}

void Layout::read(const Node& node, const std::function<void(std::size_t, const Node&)>& take) const {
  const std::vector<std::string_view> names = sim::names_of(fields);
  std::vector<bool> is_given(fields.size());
  if (node.is_object() || node.is_list() || node.text() != "true") {
    for (const auto& [name, value] : node.members()) {
      const std::size_t index = position_of(name, names, "field", value);
      if (is_given[index]) value.fail(fmt::format("\"{}\" is given twice", names[index]));
      const bool may_be_absent = defaults[index].empty() || defaults[index] == "[]" || defaults[index] == R"("none")";
      if (value.is_null() && !may_be_absent) value.fail("expected a value; for the default, leave the field out");
      is_given[index] = !value.is_null();
      if (is_given[index]) take(index, value);
    }
  }
  for (std::size_t index = 0; index < fields.size(); ++index)
    if (fields[index].need == Need::required && !is_given[index])
      node.fail(fmt::format("\"{}\" is missing", names[index]));
}

std::string Layout::write(const std::vector<std::string>& values) const {
  Members members;
  for (const auto& [field, value, usual] : std::views::zip(fields, values, defaults))
    if (!value.empty() && (value != usual || field.need == Need::required)) members.emplace_back(field.name, value);
  return object_text(members);
}

}  // namespace evictsim::scenarios::json
