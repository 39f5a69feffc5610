#include "reports/writers/writers.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "reports/formats.hpp"
#include "reports/writers/chart_data.hpp"
#include "reports/writers/scale.hpp"
#include "reports/writers/text_chart.hpp"
#include "reports/writers/typesetting.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::reports {
namespace {

Grid grid_of(const std::vector<std::string>& names, const std::vector<double>& values) {
  return {names, values.size() / names.size(),
          [=](std::size_t row, std::size_t column) { return values[row * names.size() + column]; }};
}

bool holds(const std::string& text, std::string_view part) { return text.contains(part); }

Document with_text_everywhere(const std::string& text) {
  return {.title = text,
          .subtitle = text,
          .verdict = text,
          .highlights = {{text, text, text}},
          .findings = {{"id", scenarios::Severity::info, text, text}},
          .charts = {{.title = text,
                      .x = {1, 2},
                      .lines = {{text, {1, 2}}, {text, {2, 1}}},
                      .markers = {{text, 1}},
                      .in_text = true},
                     {.title = text, .categories = {text}, .lines = {{text, {1}, Stroke::bars}}}},
          .tables = {{.title = text, .headings = {text, text}, .rows = {{text, 1}}, .note = text}},
          .assumptions = {text},
          .settings = {{text, text, text}},
          .data = {{text, text}}};
}

std::size_t widest_line(const std::string& text) {
  std::size_t widest = 0;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) widest = std::max(widest, width_of(line));
  return widest;
}

/// 200,000 points at 10, but for one peak and one dip.
Chart long_chart() {
  Chart chart{.lines = {{"line", std::vector<double>(200'000, 10)}}};
  while (chart.x.size() < 200'000) chart.x.push_back(static_cast<double>(chart.x.size()));
  chart.lines[0].y[123'457] = 80;
  chart.lines[0].y[54'321] = 0;
  return chart;
}

}  // namespace

TEST_CASE("no format passes on a control character or broken UTF-8") {
  const Document document = with_text_everywhere("a\x1b[2Jb\r\xff\xc2\x9b 缓存 \xe4");
  for (const char* format : {"text", "json", "csv", "markdown", "html"}) {
    CAPTURE(format);
    const std::string out = format_named(format).write(document, {});
    CHECK(out.find_first_of("\x1b\r\xff") == std::string::npos);
    CHECK(holds(out, "缓存"));
  }
  CHECK_FALSE(holds(write_text(document, {}), "\xc2\x9b"));
}

TEST_CASE("markup in a name stays text") {
  const Document document = with_text_everywhere("</script><img src=x>|*b*");
  CHECK_FALSE(holds(write_html(document, {}), "<img"));
  CHECK(holds(write_markdown(document, {}), R"(| \</script\>\<img src=x\>\|\*b\* | 1 |)"));
  CHECK(holds(write_markdown({.command = "a ``` b"}, {}), "``````text\na ``` b\n``````"));
}

TEST_CASE("text has colour only when asked") {
  const Document document = with_text_everywhere("x");
  CHECK(holds(write_text(document, {.colour = true}), "\x1b["));
  CHECK_FALSE(holds(write_text(document, {}), "\x1b["));
}

TEST_CASE("text fits 100 columns") {
  CHECK(width_of("缓存µ") == 5);
  for (const std::string word : {"x", "缓", "word "}) {
    std::string name;
    while (name.size() < 400) name += word;
    CHECK(widest_line(write_text(with_text_everywhere(name), {})) <= page_width);
  }
}

TEST_CASE("a table too wide for the page continues below, with every figure whole") {
  Table table{.headings = {"Family"}, .rows = {{"product"}}};
  for (int column = 0; column < 30; ++column) {
    table.headings.emplace_back("A long heading");
    table.rows[0].emplace_back(1'000'000 + column);
  }
  const std::string text = write_text({.tables = {table}}, {});
  CHECK(widest_line(text) <= page_width);
  for (int column = 0; column < 30; ++column) CHECK(holds(text, human(1'000'000 + column)));
  CHECK(text.find("product") != text.rfind("product"));
}

TEST_CASE("JSON keeps whole numbers whole and has null for a missing figure") {
  const Document document{.findings = {{"an-id", scenarios::Severity::critical, "What.", "Next."}},
                          .data = {{"bytes", Quantity{gibibytes(4096)}},
                                   {"empty", List{}},
                                   {"series", grid_of({"time", "rate"}, {1, 0.1, 2, no_value})}}};
  const auto json = nlohmann::json::parse(write_json(document, {}));
  CHECK(json["format"] == 1);
  CHECK(json["bytes"].dump() == "4398046511104");
  CHECK(json["series"].dump() == R"([{"rate":0.1,"time":1},{"rate":null,"time":2}])");
  CHECK(json["findings"].dump() == R"([{"id":"an-id","message":"What. Next.","severity":"critical"}])");
}

TEST_CASE("CSV flattens any member of the result") {
  const Document document{.data = {{"seed", 1},
                                   {"series", grid_of({"time", "keys"}, {1, 5, 2, no_value})},
                                   {"families", Record{{"a,\"b", Record{{"keys", 2}}}}},
                                   {"runs", List{Record{{"varied", Record{{"hz", "10"}}}}, Record{{"gain", -0.5}}}}},
                          .sheet = "series"};
  CHECK(write_csv(document, {}) == "time,keys\n1,5\n2,\n");
  CHECK(write_csv(document, {.sheet = "families"}) == "name,keys\n\"a,\"\"b\",2\n");
  CHECK(write_csv(document, {.sheet = "runs"}) == "varied.hz,gain\n10,\n,-0.5\n");
  CHECK_THROWS_WITH_AS((void)write_csv(document, {.sheet = "familes"}), doctest::Contains("families"),
                       workloads::InputError);
}

TEST_CASE("a CSV cell cannot become a formula") {
  for (const std::string formula : {"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"})
    CHECK(write_csv({.data = {{"name", formula}}}, {}) == "name\n'" + formula + "\n");
  CHECK(write_csv({.data = {{"name", "\t=1"}}}, {}) == "name\n\\t=1\n");
  CHECK(write_csv({.data = {{"value", "-2"}}}, {}) == "value\n-2\n");
}

TEST_CASE("OpenMetrics uses redis_exporter's names, with a timestamp on each sample") {
  const Document document{.data = {{"series", grid_of({"time", "evicted_keys"}, {10, 5, 20, 7})}},
                          .unix_time_at_zero = 1000s};
  CHECK(write_openmetrics(document, {}) == R"(# TYPE redis_evicted_keys counter
# HELP redis_evicted_keys Keys removed to stay under maxmemory
redis_evicted_keys_total{instance="evictsim"} 5 1010.000
redis_evicted_keys_total{instance="evictsim"} 7 1020.000
# EOF
)");
  CHECK_THROWS_AS((void)write_openmetrics({}, {}), workloads::InputError);
}

TEST_CASE("thinning keeps a lone peak and a lone dip") {
  const auto dots = nlohmann::json::parse(compact_json(*chart_data(long_chart())))["lines"][0]["points"];
  CHECK(dots.size() < 500);
  CHECK(std::ranges::count(dots, 80, [](const auto& dot) { return dot["y"].template get<int>(); }) == 1);
  CHECK(std::ranges::count(dots, 0, [](const auto& dot) { return dot["y"].template get<int>(); }) == 1);

  const std::vector<std::string> rows = text_chart(long_chart());
  CHECK(holds(rows[0], " █ "));
  CHECK(holds(rows[2], "▃ ▃"));
}

TEST_CASE("ticks are round in their unit") {
  CHECK(Scale{Unit::seconds, false, 0, 3500}.ticks() == std::vector<double>{0, 600, 1200, 1800, 2400, 3000, 3600});
  CHECK(Scale{Unit::bytes, false, 0, 3000}.ticks() == std::vector<double>{0, 512, 1024, 1536, 2048, 2560, 3072});
  CHECK(Scale{Unit::bytes, true, 1500, 9000}.ticks() == std::vector<double>{1024, 2048, 4096, 8192, 16384});
}

TEST_CASE("a command in a sentence is set as code, and a user's backticks are not") {
  const Document document{.verdict = "Try `evictsim run --snapshot` on `a` or `evictsim <b>`."};
  CHECK(holds(write_html(document, {}), "Try <code>evictsim run --snapshot</code> on `a` or `evictsim &lt;b&gt;`."));
  CHECK(holds(write_markdown(document, {}), R"(Try `evictsim run --snapshot` on \`a\` or \`evictsim \<b\>\`.)"));
}

TEST_CASE("a long series is written in pieces that add up to the whole") {
  const Document document{.data = {{"series", grid_of({"time", "keys"}, std::vector<double>(200'000, 123'456))}},
                          .sheet = "series"};
  for (const char* name : {"json", "csv", "openmetrics"}) {
    CAPTURE(name);
    std::string start;
    const std::string rest = format_named(name).write(document, {.spill = [&](auto piece) { start += piece; }});
    CHECK(rest.size() < start.size() / 4);
    CHECK((start + rest == format_named(name).write(document, {})));
  }
}

}  // namespace evictsim::reports
