#include <doctest/doctest.h>
#include <fmt/format.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <set>

#include "tests/traces/reading.hpp"

namespace evictsim::testing {
namespace {

using Names = std::set<std::string>;

/// In a shape, {0} is a number and {1} one of `people` names made of letters.
Names families_of(const std::vector<std::string>& shapes, int people = 50, TraceFlags flags = {}) {
  std::string text = "key\n";
  for (int number = 0; number < 200; ++number) {
    const int person = number % people;
    const std::string name{"bdklmnprst"[person % 10], 'a', "bdklmnprst"[person / 10], 'o'};
    for (const std::string& shape : shapes) text += fmt::format(fmt::runtime(shape), number, name) + '\n';
  }
  const ReadTrace trace = read_trace(text, flags);
  Names names;
  for (const sim::Request& request : trace.requests) names.insert(trace.families.at(request.family));
  return names;
}

TEST_CASE("slots are those of the cluster specification") {
  CHECK(workloads::cluster_slot("123456789") == 0x31C3);
  CHECK(workloads::cluster_slot("{user1000}.following") == workloads::cluster_slot("user1000"));
  CHECK(workloads::cluster_slot("foo{{bar}}zap") == workloads::cluster_slot("{bar"));
  CHECK(workloads::cluster_slot("foo{}{bar}") != workloads::cluster_slot("bar"));
}

TEST_CASE("keys fall into families by prefix") {
  CHECK(families_of({"user:{0}", "page_view:{0}:x", "sess_{0}ab", "page/{0}", "cart:{1}"}) ==
        Names{"user", "page_view", "sess", "page", "cart"});
  CHECK(families_of({"shop:v2:order:{0}", "shop:v2:item:{0}"}) == Names{"shop:v2:order", "shop:v2:item"});
}

TEST_CASE("neither an identifier nor a whole key becomes a name") {
  for (const int people : {3, 50}) {
    CAPTURE(people);
    CHECK(families_of({"user:{1}:{0}"}, people) == Names{"user"});
    CHECK(families_of({"app:{1}:order:{0}"}, people) == Names{"app"});
    CHECK(families_of({"{1}:cart", "{1}:profile", "item:{0}"}, people) == Names{"other", "item"});
    CHECK(families_of({"tenant_{1}:{0}", "{1}.com/{0}"}, people) == Names{"tenant", "other"});
    CHECK(families_of({"{1}:order:{0}"}, people) == Names{"other"});
    CHECK(families_of({"{1}.smith@example.com:{0}", "{1}", "{0}:x", "tenant{0}:x", "deadbeef:{0}", "xKqZpW:{0}"},
                      people) == Names{"other"});
  }
}

TEST_CASE("a noun after a noun is part of the name, and anything else after a named thing is not") {
  CHECK(families_of({"user:{0}", "user_profile:{0}", "user_profile_{1}:{0}", "tenant-config:{0}"}) ==
        Names{"user", "user_profile", "tenant-config"});
  CHECK(families_of({"cart_{1}:{0}", "cart_items:{0}"}) == Names{"cart", "cart_items"});
  CHECK(families_of({"usr:{0}", "prd:{0}", "inv:{0}", "rl:{0}", "cfg:{0}", "tok:{0}", "fx:{0}", "ab:{0}"}).size() == 8);
  CHECK(families_of({"orders:{1}:{0}"}, 3) == Names{"orders"});
}

TEST_CASE("people's names do not become families in first position, even in a tiny file") {
  CHECK(families_of({"{1}:{0}", "page:{0}"}, 10) == Names{"other", "page"});
  CHECK(families_of({"alice:{0}", "Bob:{0}", "john.smith:{0}", "maria_{0}", "feed_carol:{0}"}) ==
        Names{"other", "feed"});
  for (const char* key : {"alice:1", "priya_1990", "Qx/3kfJ9aa", "wang@example.cn", "hunter2", "4915112345678",
                          "fe3a9c1e-0b1d-4c7e-9d52-7f10aa3be001", "dGVzdA:1", "be:3f:0a:91:c2:07", "correcthorse"}) {
    CAPTURE(key);
    CHECK(read_trace(fmt::format("key\n{}\n", key)).families == std::vector<std::string>{"other"});
  }
}

TEST_CASE("a word that is no common noun names a family only once 32 distinct keys have it") {
  CHECK(read_trace("key\nlock:main\nkiri:1\ncart_tamo:1\n").families == std::vector<std::string>{"other", "lock"});
  CHECK(families_of({"kiri:{1}", "page:{0}"}, 31) == Names{"other", "page"});
  CHECK(families_of({"xyzzy:{1}", "page:{0}"}, 32) == Names{"xyzzy", "page"});

  std::string text = "key\n";
  for (int row = 0; row < 50'000; ++row)
    text += row % 500 == 0 ? fmt::format("xyzzy:{}\nkiri:1\n", row) : fmt::format("page:{}\n", row);
  const ReadTrace trace = read_trace(text);
  REQUIRE(trace.families == std::vector<std::string>{"other", "page", "xyzzy"});
  CHECK(std::ranges::count(trace.requests, 2, &sim::Request::family) >= 100 - 31);
  const tbb::global_control one_thread{tbb::global_control::max_allowed_parallelism, 1};
  CHECK(read_trace(text).requests == trace.requests);
}

TEST_CASE("patterns come before prefixes") {
  CHECK(families_of({"user:{0}:cart", "user:{0}:name"}, 1, {{"family", "carts=user:*:c?rt"}}) ==
        Names{"carts", "user"});
}

TEST_CASE("a what-if rewrites one family") {
  std::string text = "time,op,key,size,ttl\n";
  for (int row = 0; row < 2000; ++row) text += fmt::format("{0},get,a:{0},100,1000\n{0},set,b:{0},100,\n", row);
  const ReadTrace trace = read_trace(text, {{"rewrite", "a.ttl_jitter=0.2"},
                                            {"rewrite", "a.ttl_scale=2"},
                                            {"rewrite", "b.ttl=1m"},
                                            {"rewrite", "b.size_scale=1.5"},
                                            {"scale-traffic", "4"}});
  std::vector<double> ttls;
  for (std::size_t row = 0; row < trace.requests.size(); row += 2) ttls.push_back(to_seconds(trace.requests[row].ttl));
  std::ranges::sort(ttls);
  CHECK(ttls.front() == doctest::Approx(1600).epsilon(0.005));
  CHECK(ttls[1000] == doctest::Approx(2000).epsilon(0.02));
  CHECK(ttls.back() == doctest::Approx(2400).epsilon(0.005));
  CHECK(trace.requests[2].value.value_bytes == 100);
  CHECK(trace.requests[3].value.value_bytes == 150);
  CHECK(trace.requests[3].ttl == 1min);
  CHECK(trace.requests[3].at == Instant{250ms});
  CHECK(mentions(refusal_of(text, {{"rewrite", "c.ttl=1m"}}), "no family \"c\""));
}

}  // namespace
}  // namespace evictsim::testing
