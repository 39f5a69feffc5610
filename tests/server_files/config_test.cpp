#include <doctest/doctest.h>

#include <string>

#include "tests/support/scratch_folder.hpp"
#include "workloads/server_files/config_file.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::workloads {
namespace {

ServerFacts config_facts(const std::string& text) { return read_config(InputFile{"redis.conf", text}).facts; }

}  // namespace

TEST_CASE("in a config the last value wins, under its modern name, and other directives are not kept") {
  const ServerFacts facts =
      config_facts("# maxmemory 1gb\nhz 5\n  HZ\t\"20\"\r\nrequirepass hunter2\nhash-max-ziplist-entries 128\n");
  REQUIRE(facts.settings.size() == 2);
  CHECK(facts.find("hz")->value == "20");
  CHECK(facts.find("hz")->origin == "redis.conf:3");
  CHECK(facts.find("hash-max-listpack-entries")->value == "128");
  CHECK(facts.version == nullptr);
}

TEST_CASE("settings read the same in every form that redis-cli prints or people paste") {
  for (const char* text : {
           "save\n\nmaxmemory\n1024\nlogfile\n\nhz\n15\n",
           "127.0.0.1:6379> config get maxmemory hz\n 1) \"maxmemory\"\n 2) \"1024\"\n 9) \"hz\"\n10) \"15\"\n",
           "1# \"save\" => \"\"\n2# \"maxmemory\" => \"1024\"\n3# \"hz\" => \"15\"\n",
           "save \nmaxmemory 1024\nhz 15\n",
           "port 1\n\u00A0maxmemory\u00A01024\nCONFIG SET hz 15\n",
           R"("save","3600 1","maxmemory","1024","hz","15")",
           R"({"save":"","maxmemory":"1024","hz":"15"})",
           R"(["save","","maxmemory","1024","hz","15"])",
       }) {
    CAPTURE(text);
    CHECK(looks_like_config(text));
    const ServerFacts facts = config_facts(text);
    REQUIRE(facts.settings.size() == 2);
    CHECK(facts.find("maxmemory")->value == "1024");
    CHECK(facts.find("hz")->value == "15");
  }
  CHECK_FALSE(looks_like_config("time,op,key\n1.5,get,databases:1\n2,get,maxmemory:2\n"));
}

TEST_CASE("a list's value is read whole or refused, and a line that grep found in a comment is none") {
  for (const char* text :
       {"12:maxmemory 4gb\n13:# maxmemory 1gb\n", "/etc/redis.conf:maxmemory 4gb\n/etc/redis.conf:#maxmemory 1\n",
        "maxmemory: 4 gb\n", "maxmemory,\"4 GB\"\n"}) {
    CAPTURE(text);
    CHECK(config_facts(text).find("maxmemory")->value == "4gb");
  }
  CHECK(config_facts("maxmemory,\"104,857,600\"\n").find("maxmemory")->value == "104857600");
  CHECK(config_facts("maxmemory_policy=allkeys-lfu\n").find("maxmemory-policy")->value == "allkeys-lfu");
  CHECK_THROWS_WITH(config_facts("1) \"maxmemory\"\n2) \"1048"),
                    doctest::Contains{"redis.conf:2: the value of maxmemory"});
  CHECK_THROWS_WITH(config_facts("used_memory:5\nmaxmemory:1024\n"), doctest::Contains{"--info"});
}

TEST_CASE("an include is read in place, also from beside a config that was copied off its host") {
  const testing::ScratchFolder folder;
  std::filesystem::create_directory(folder.path() / "conf.d");
  folder.write("conf.d/a.conf", "hz 1\nmaxmemory-samples 7\n");
  folder.write("conf.d/b.conf", "hz 2\n");
  const std::string local = folder.write("local.conf", "\nmaxmemory 2gb\ndatabases 2\n");
  const std::string text = "maxmemory 1gb\ninclude /no/such/local.conf\ninclude conf.d/*.conf\ndatabases 3\n";
  const ServerFacts facts = read_config(folder.write("redis.conf", text)).facts;
  CHECK(facts.find("maxmemory")->origin == local + ":2");
  CHECK(facts.find("hz")->value == "2");
  CHECK(facts.find("maxmemory-samples")->value == "7");
  CHECK(facts.find("databases")->value == "3");

  CHECK_THROWS_WITH((void)read_config(folder.write("loop.conf", "include loop.conf")), doctest::Contains{"itself"});
  CHECK_THROWS_WITH((void)read_config(folder.write("x.conf", "include gone.conf")), doctest::Contains{"is missing"});
}

TEST_CASE("a setting that the server would not start with is never passed over") {
  for (const char* line : {"maxmemory 1gb # plenty", "maxmemory 4 gb", "maxmemory", "maxmemory=1gb",
                           "maxmemory_policy allkeys-lru", "maxmemory-polciy allkeys-lru"})
    CHECK_THROWS_WITH(config_facts(std::string{"port 6379\n"} + line), doctest::Contains{"redis.conf:2: "});
  CHECK_THROWS_WITH(config_facts("Dear all,\n"), doctest::Contains{"no server setting"});
}

TEST_CASE("a restated default does not keep a config from an older server") {
  const ServerFacts facts = config_facts("set-max-listpack-entries 128\nactive-expire-effort 5\n");
  const auto settings = facts.settings_for(*sim::find_version("redis-5.0"));
  REQUIRE(settings.size() == 1);
  CHECK(settings[0].name == "active-expire-effort");
}

TEST_CASE("every preset names its source and holds valid settings, and a node sets maxmemory less the reserve") {
  REQUIRE(presets().size() >= 8);
  for (const Preset& preset : presets()) {
    CHECK_FALSE(preset.source.empty());
    sim::Config config;
    for (const StatedSetting& setting : preset.facts.settings)
      CHECK_NOTHROW(sim::apply_setting(config, *sim::default_version, setting.name, setting.value));
  }
  CHECK(find_preset("ElastiCache:cache.r6g.large").facts.find("maxmemory")->value == "10527885773");
  CHECK(find_preset("azure-cache:10g").facts.find("maxmemory")->value == "8000000000");
  CHECK_THROWS_WITH((void)find_preset("elasticcache"), doctest::Contains{"did you mean \"elasticache\""});
}

TEST_CASE("a setting's value may have any letter case, and spaces around it") {
  sim::Config config;
  sim::apply_setting(config, *sim::default_version, "maxmemory-policy", " AllKeys-LRU ");
  CHECK(config.maxmemory_policy.name == "allkeys-lru");
}

}  // namespace evictsim::workloads
