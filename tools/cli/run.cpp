#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "tools/cli/cast_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/output_file.h"
#include "tools/cli/run_plan.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_call.h"

namespace wavecast::cli {
namespace {

using runtime::Spec;
using wavecast::verify::bytes_for;
using wavecast::verify::HostCall;
using wavecast::verify::HostTensor;

// Elements at a time. A multiple of 8, so that each piece starts on a byte.
constexpr uint64_t kPiece = uint64_t{1} << 22;

// Takes `name=N` out of the words.
uint64_t take_counter(runtime::Words& words, const std::string& name) {
  const auto matches = [&](const std::string& word) {
    return lowercase(word).starts_with(name + "=");
  };
  const auto found = std::ranges::find_if(words, matches);
  if (found == words.end()) return 0;
  const std::string text = lowercase(found->substr(name.size() + 1));
  if (std::erase_if(words, matches) > 1) reject("{}= is given twice", name);
  const auto value = text.starts_with("0x") ? parse_integer<uint64_t>(text.substr(2), 16)
                                            : parse_integer<uint64_t>(text);
  if (!value) reject("{} is a whole number from 0 to 2^64 - 1, not '{}'", name, text);
  return *value;
}

// The values that the words give for launches.
struct Scalars {
  uint64_t seed;
  uint64_t offset;
  std::map<std::string, double> reals;

  // Each NAME=number word becomes NAME=scalar.
  explicit Scalars(runtime::Words& words)
      : seed(take_counter(words, "seed")), offset(take_counter(words, "offset")) {
    const runtime::Op& op = runtime::find_op(words.front());
    for (std::string& word : std::span(words).subspan(1)) {
      const auto [name, text] = runtime::split_word(word);
      if (op.operand_help.empty() ||
          std::ranges::count(op.keys, lowercase(name), &runtime::Key::name) > 0) {
        continue;
      }
      if (lowercase(text) == "scalar") reject("give the scalar's value here, as in {}=0.5", name);
      const char* const end = text.data() + text.size();
      double value = 0;
      const auto result =
          std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
      if (result.ec == std::errc{} && result.ptr == end) {
        reals[name] = value;
        word = name + "=scalar";
      } else if (text.find_first_of("0123456789+-.") == 0) {
        reject("{} is a number, such as 0.5 or -1e-3, and not '{}'", name, text);
      }
    }
  }

  // For the piece that starts at element `first`.
  [[nodiscard]] std::vector<wavecast_scalar> at(uint64_t first) const {
    std::vector all{counter("seed", seed), counter("offset", offset + first)};
    for (const auto& [name, value] : reals) all.push_back(scalar(name.c_str(), value));
    return all;
  }
};

std::vector<HostTensor> whole_inputs(const Step& step) {
  std::vector<HostTensor> tensors;
  tensors.reserve(step.inputs.size());
  for (const files::StoredTensor& input : step.inputs) {
    tensors.push_back({input.bytes, input.shape});
  }
  return tensors;
}

// Calls use(inputs, result, count) for each piece in turn. Inputs that are broadcast are one piece.
template <class Use>
void for_each_piece(runtime::Kernel& kernel, const Step& step, const Scalars& scalars, Use use) {
  HostCall call(kernel);
  const uint64_t count = step.output.count();
  std::vector<HostTensor> inputs = whole_inputs(step);
  if (std::ranges::any_of(step.inputs, [&](const auto& input) { return input.count() != count; })) {
    use(inputs, call(inputs, scalars.at(0)), count);
    return;
  }
  for (uint64_t first = 0; first < count; first += kPiece) {
    const uint64_t size = std::min(kPiece, count - first);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int bits = step.inputs[i].bits;
      inputs[i] = {step.inputs[i].bytes.substr(bytes_for(first, bits), bytes_for(size, bits)),
                   {static_cast<int64_t>(size)}};
    }
    use(inputs, call(inputs, scalars.at(first)), size);
  }
}

void print_report(const std::vector<Step>& steps, bool as_json) {
  nlohmann::ordered_json tensors = nlohmann::ordered_json::array();
  for (const Step& step : steps) {
    if (!step.spec) continue;
    tensors.push_back(
        {{"name", step.output.name}, {"spec", step.spec->text()}, {"shape", step.output.shape}});
    if (as_json) continue;
    fmt::print("{} {}: {}\n", printable(step.output.name), runtime::shape_text(step.output.shape),
               step.spec->text());
  }
  const size_t copied = steps.size() - tensors.size();
  if (as_json) {
    fmt::print("{}\n", nlohmann::ordered_json{{"tensors", tensors}, {"copied", copied}}.dump(2));
  } else {
    print_copied(copied);
  }
}

}  // namespace

int run(runtime::Context& context, const Arguments& arguments) {
  runtime::Words words = arguments.words;
  if (lowercase(words.front()) == "kernel") {
    reject("your own kernel is launched through the API: only warm and show take it");
  }
  Scalars scalars(words);
  const runtime::Device& device = context.devices().find(arguments.target());
  const Spec given = runtime::parse_partial_spec(words, device.target());
  // A mistake in the words is reported before any in the file.
  Spec trial = given;
  trial.set(runtime::cast::kFrom, given.get(runtime::cast::kFrom, Dtype::f32));
  runtime::complete(trial);
  const files::Container container = files::container_for(arguments.output);

  const files::TensorFile input(arguments.input);
  std::vector<Step> steps = plan_steps(given, input, arguments.input, container);
  // The widest elements come first, so that every tensor is aligned for those who map the file.
  std::ranges::stable_sort(steps, std::greater{},
                           [](const Step& step) { return step.output.bits; });
  files::Contents contents{.metadata = input.contents().metadata};
  for (Step& step : steps) {
    if (step.spec && step.inputs.size() > 1) {
      step.output.shape =
          HostCall(context.kernel(*step.spec, device.id())).output_shape(whole_inputs(step));
    }
    contents.tensors.push_back(step.output);
  }
  const std::string header = files::file_header(container, contents);

  OutputFile file(arguments.output);
  file.write(header);
  const bool is_cast = &given.op() == &runtime::cast::kOp;
  std::vector<CastRow> rows;
  for (const Step& step : steps) {
    if (!step.spec) {
      file.write(step.output.bytes);
      continue;
    }
    CastRow& row = rows.emplace_back(CastRow{.name = step.output.name, .spec = *step.spec});
    for_each_piece(
        context.kernel(row.spec, device.id()), step, scalars,
        [&](std::span<const HostTensor> inputs, std::string_view result, uint64_t count) {
          if (is_cast) row.statistics.add(row.spec, inputs[0].bytes, result, count);
          file.write(result);
        });
    // No two tensors share random bits.
    scalars.offset += step.output.count();
  }
  file.commit();
  if (is_cast) {
    print_cast_report(rows, steps.size() - rows.size(), arguments.json);
  } else {
    print_report(steps, arguments.json);
  }
  return kDone;
}

}  // namespace wavecast::cli
