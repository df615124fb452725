#include "runtime/manifest/manifest.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "runtime/context.h"
#include "runtime/warm/warm_plan.h"
#include "tests/support/processes.h"

namespace wavecast::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using runtime::Words;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Words> words_in(std::string_view text) {
  std::vector<Words> all;
  for (const runtime::ManifestItem& item : runtime::parse_manifest(text)) all.push_back(item.words);
  return all;
}

TEST(Manifest, ValuesMayBeListsNumbersAndBooleans) {
  EXPECT_THAT(
      words_in(R"({"op": "x", "a": ["p", 2], "b": 1.5, "c": false, "parameters": {"op": "q"}})"),
      ElementsAre(Words{"x", "a=p,2", "b=1.5", "c=false", "op=q"}));
  EXPECT_THAT(words_in(R"({"op": "x", "a": "}\\\"{"})"), ElementsAre(Words{"x", R"(a=}\"{)"}));
}

TEST(Manifest, AMistakeIsReportedByLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"({"op": "cast",})", "not JSON"},
      {R"({"op": "cast)", "string is not closed"},
      {R"({"op": "cast")", "object is not closed"},
      {R"([{"op": "cast"})", "array is not closed"},
      {"cast from=f32", "expected an object"},
      {R"({"from": "f32"})", "\"op\" is missing"},
      {R"({"op": "cast", "OP": "map"})", "given twice"},
      {R"({"op": "cast", "to": 1, "to": 2})", "given twice"},
      {R"({"op": "cast", "to": []})", "needs a value"},
      {R"({"op": "cast", "to": null})", "needs a value"},
      {R"({"op": "cast", "to": [["f16"]]})", "no value"},
      {R"({"op": "map", "expr": ["x", "y"]})", "a line of its own"},
      {R"({"op": "kernel", "entry": "k"})", "\"file\" is missing"},
      {R"({"op": "kernel", "entry": "k", "files": [{"name": "a", "text": "", "includes": {"<b>": 1}}]})",
       "index"},
      {"{\"op\": " + std::string(1'000'000, '['), "nested more than 8"}};
  for (const auto& [line, message] : mistakes) {
    const std::string text = "{\"op\":\r\n\"a\"}\r\r\n" + line + "\n{\"op\": \"b\"}";
    EXPECT_TRUE(rejects({"line 4: ", message}, [&] { runtime::parse_manifest(text); }));
  }
}

class Recording : public testing::Test {
 protected:
  [[nodiscard]] wavecast_context_options options() {
    return {.cache_dir = cache_.c_str(),
            .no_compile = 1,
            .log_sink = Warnings::add,
            .log_user_data = &warnings_,
            .record = record_.c_str()};
  }

  [[nodiscard]] std::vector<runtime::WarmJob> plan(const char* target) const {
    return runtime::distinct_jobs(
        runtime::plan_manifest(record_, {{.target = jit::Target::parse(target)}}));
  }

  TemporaryFolder folder_;
  fs::path cache_ = folder_.path() / "cache";
  fs::path record_ = folder_.path() / "new/record.jsonl";
  Warnings warnings_;
};

TEST_F(Recording, GivesBackEveryKernelThatWasUsed) {
  runtime::Context context(options());
  const jit::Destination cpu = context.devices().destination("cpu");
  std::vector<runtime::WarmJob> used =
      runtime::plan_manifest(WAVECAST_TEST_SOURCE "/manifests/llm-serving.jsonl", {cpu});
  for (const char* words :
       {"map expr='op * min(Parameters, 2) + s' op=e2m1 Parameters=f16 s=scalar to=i4",
        "cast from=all to=e2m3 round=sr", "math fn=all from=bf16",
        "quantize from=f32 scheme=group group=3 axis=0 scale=f16 zero_point=true to=u4"}) {
    std::ranges::move(runtime::plan_warm(runtime::split_words(words), cpu),
                      std::back_inserter(used));
  }
  std::set<std::string> bodies;
  for (const runtime::WarmJob& job : used) {
    bodies.insert(job.program.body);
    const std::string& label = job.program.label;
    context.kernel(
        runtime::parse_spec(runtime::split_words(label.substr(0, label.rfind('['))), cpu.target),
        kCpu);
  }
  std::set<std::string> recorded;
  for (const runtime::WarmJob& job : plan("cpu")) recorded.insert(job.program.body);
  EXPECT_GT(bodies.size(), 300);
  EXPECT_TRUE(recorded == bodies);
}

TEST_F(Recording, LeavesFp8ToTheTarget) {
  std::ignore = Context(options()).prepare_async("softmax FROM=FP8");
  EXPECT_THAT(plan("gfx942").at(0).program.label, HasSubstr("from=e4m3fnuz to=e4m3fnuz "));
  EXPECT_THAT(plan("gfx1201").at(0).program.label, HasSubstr("from=e4m3fn to=e4m3fn "));
}

TEST_F(Recording, HoldsAUsersKernelWithAllItsHeaders) {
  const fs::path include = folder_.path() / "include";
  fs::create_directories(include / "deep");
  write_file(include / "deep/a.h", "#include \"value.h\" // caf\xE9\r\n");
  write_file(include / "deep/value.h", "constexpr int kDeep = 30;");
  write_file(include / "value.h", "constexpr int kTop = 400;");
  const KernelSource source{.text =
                                "#include \"deep/a.h\"\n#include <value.h>\n#include \"given.h\"\n"
                                "WAVECAST_GLOBAL void k(int* x) { static_assert(kDeep + kTop + "
                                "kGiven + N + M == 56432); }",
                            .entry = "k",
                            .parameters = "N=2",
                            .headers = {{"given.h", "constexpr int kGiven = 6000;"}},
                            .options = {"-I", include, "-DM=50000"}};
  const Context serving(options());
  EXPECT_TRUE(fails(WAVECAST_NOT_CACHED, {"k of kernel.cu"},
                    [&] { std::ignore = serving.compile(source); }));
  EXPECT_THAT(read_file(record_), testing::Not(HasSubstr(folder_.path())));
  fs::rename(include, folder_.path() / "hidden");
  EXPECT_EQ(Context({.cache_dir = cache_.c_str()}).warm_manifest(record_, "cpu").compiled, 1);
  fs::rename(folder_.path() / "hidden", include);
  EXPECT_EQ(serving.compile(source).info().argument_count, 1);
}

TEST_F(Recording, LeavesOutAKernelThatDoesNotCompile) {
  wavecast_context_options compiling = options();
  compiling.no_compile = 0;
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"nonsense"}, [&] {
    std::ignore = Context(compiling).compile({.text = "nonsense", .entry = "k"});
  }));
  EXPECT_FALSE(fs::exists(record_));
}

TEST_F(Recording, AppendsToAFileWithAByteOrderMarkAndNoFinalLineBreak) {
  fs::create_directories(record_.parent_path());
  write_file(record_, "\xEF\xBB\xBF[{\"op\": \"softmax\", \"from\": \"f32\"}] // no line break"s);
  for (int run = 0; run < 2; ++run) {
    std::ignore = Context(options()).prepare_async("cast from=f32 to=f16");
  }
  EXPECT_EQ(words_in(read_file(record_)).size(), 2);
}

TEST_F(Recording, ALineThatWasCommentedOutIsRecordedAgain) {
  std::ignore = Context(options()).prepare_async("cast from=f32 to=f16");
  write_file(record_, "# " + read_file(record_));
  std::ignore = Context(options()).prepare_async("cast from=f32 to=f16");
  EXPECT_EQ(words_in(read_file(record_)).size(), 1);
}

TEST_F(Recording, AFileThatCannotBeWrittenCostsOneWarning) {
  fs::create_directories(record_);
  const Context context(options());
  for (const char* spec : {"cast from=f32 to=f16", "cast from=f32 to=i8"}) {
    std::ignore = context.prepare_async(spec);
  }
  EXPECT_THAT(warnings_.all(), ElementsAre(HasSubstr("not being recorded")));
}

}  // namespace
}  // namespace wavecast::test
