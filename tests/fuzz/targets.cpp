// A libFuzzer target for each of our parsers. WAVECAST_FUZZ names one, and without it they are
// listed. Bad input may only be refused in the parser's documented way.
#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "base/size.h"
#include "base/text.h"
#include "cache/bundle.h"
#include "cache/remote/redis_url.h"
#include "jit/elf/code_object.h"
#include "jit/elf/elf_file.h"
#include "jit/elf/entry_point.h"
#include "jit/workers/protocol.h"
#include "runtime/elementwise/expression.h"
#include "runtime/manifest/manifest.h"
#include "runtime/spec/parameters.h"
#include "tools/checkpoint/npy.h"
#include "tools/checkpoint/safetensors.h"

namespace wavecast::fuzz {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

template <class Refusal = Error, class Body>
void may_refuse(Body body) {
  try {
    body();
  } catch (const Refusal&) {
    return;
  }
}

const jit::Target& target() {
  static const jit::Target gpu = jit::Target::parse("gfx942");
  return gpu;
}

// A fuzzer cannot guess a checksum, so the entry and bundle targets recompute it.
void entry(std::string bytes) {
  if (bytes.size() >= 28) bytes.replace(12, 16, Digest::of(bytes.substr(28)).view());
  if (const auto parsed = cache::deserialize(bytes)) require(cache::serialize(*parsed) == bytes);
}

void bundle(std::string bytes) {
  if (const size_t end = bytes.size() - 48; bytes.size() >= 48) {
    bytes.replace(end, 16, Digest::of(bytes.substr(0, end)).view());
  }
  may_refuse<cache::BadBundle>([&] { const cache::Bundle checked(bytes, ""); });
}

void settings(const std::string& text) {
  std::ignore = parse_size(text);
  may_refuse<std::invalid_argument>([&] { require(!cache::RedisUrl::parse(text).host.empty()); });
  may_refuse([&] {
    const jit::Target parsed = jit::Target::parse(text);
    require(jit::Target::parse(parsed.id()) == parsed);
  });
}

void manifest(const std::string& text) {
  may_refuse([&] {
    for (const runtime::ManifestItem& item : runtime::parse_manifest(text)) {
      if (item.code) runtime::user_programs(*item.code, item.words, target());
    }
  });
}

// A spec that is recorded in a manifest must parse back to the same spec.
void spec(const std::string& text) {
  std::optional<runtime::Spec> parsed;
  may_refuse([&] { parsed = runtime::parse_spec(runtime::split_words(text), target()); });
  if (!parsed) return;
  const std::string line = runtime::manifest_line(runtime::split_words(parsed->text()));
  require(runtime::parse_spec(runtime::parse_manifest(line).at(0).words, target()) == *parsed);
}

void expression(const std::string& text) {
  may_refuse([&] { require(!runtime::Expression::parse(text).steps.empty()); });
}

void includes(const std::string& text) {
  may_refuse([&] {
    const jit::UserCode code{
        .files = {{.text = text, .includes = {{"\"a.h\"", 1}}}, {.text = text}},
        .entry = "k",
        .options = split(text.substr(0, text.find('\n')), " ")};
    runtime::user_program(code, {}, target());
  });
}

void elf(const std::string& bytes) {
  may_refuse([&] { std::ignore = jit::ElfFile(bytes).dynamic_strings(DT_NEEDED); });
  may_refuse([&] { jit::argument_sizes(bytes); });
  may_refuse([&] { jit::inspect(bytes, jit::entry_symbol({}, bytes)); });
}

void protocol(const std::string& bytes) {
  const Fields fields = split_fields(bytes).value_or(Fields{});
  require(fields.empty() || join_fields(fields) == bytes);
  std::ignore = jit::WorkerRequest::from_fields(fields);
  std::ignore = jit::WorkerReply::from_fields(fields);
}

void check(const checkpoint::StoredTensor& tensor) {
  require(tensor.bytes.size() == tensor.byte_count());
  std::ignore = Digest::of(tensor.bytes);
}

void npy(const std::string& bytes) {
  if (bytes.starts_with(checkpoint::kNpyMagic)) {
    may_refuse([&] { check(checkpoint::read_npy(bytes)); });
  }
}

void safetensors(const std::string& bytes) {
  may_refuse([&] {
    for (const checkpoint::StoredTensor& tensor : checkpoint::read_safetensors(bytes).tensors) {
      check(tensor);
    }
  });
}

using FuzzTarget = std::function<void(const std::string&)>;

FuzzTarget chosen_target() {
  const std::map<std::string, FuzzTarget> targets{{"bundle", bundle},
                                                  {"elf", elf},
                                                  {"entry", entry},
                                                  {"expression", expression},
                                                  {"includes", includes},
                                                  {"manifest", manifest},
                                                  {"npy", npy},
                                                  {"protocol", protocol},
                                                  {"safetensors", safetensors},
                                                  {"settings", settings},
                                                  {"spec", spec}};
  const std::string name = environment("WAVECAST_FUZZ");
  if (targets.contains(name)) return targets.at(name);
  for (const auto& [each, run] : targets) fmt::print("{}\n", each);
  std::fflush(stdout);
  std::_Exit(name.empty() ? 0 : 2);
}

const FuzzTarget& the_target() {
  static const FuzzTarget chosen = chosen_target();
  return chosen;
}

}  // namespace
}  // namespace wavecast::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int LLVMFuzzerInitialize(int* /*argc*/,
                                                                           char*** /*argv*/) {
  wavecast::fuzz::the_target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  wavecast::fuzz::the_target()({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
