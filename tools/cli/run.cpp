#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "runtime/ops/to_fnuz.h"
#include "tools/cli/cast_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/output_file.h"
#include "tools/cli/pieces.h"

namespace wavecast::cli {
namespace {

using runtime::Spec;
using wavecast::verify::HostCall;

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
      const std::optional<size_t> key = runtime::find_key(op, name);
      if (key ? op.keys[*key].type != runtime::KeyType::operand : op.operand_help.empty()) continue;
      if (lowercase(text) == "scalar") reject("give the scalar's value here, as in {}=0.5", name);
      const std::string_view number = without_plus(text);
      double value = 0;
      const auto result = std::from_chars(number.begin(), number.end(), value);
      if (result.ec == std::errc{} && result.ptr == number.end()) {
        reals[key ? lowercase(name) : name] = value;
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

void print_report(const std::vector<Step>& steps, bool as_json) {
  nlohmann::ordered_json tensors = nlohmann::ordered_json::array();
  size_t copied = 0;
  for (const Step& step : steps) {
    if (!step.spec) {
      ++copied;
      continue;
    }
    const std::string spec = step.spec->text();
    std::vector<std::string> results;
    for (const files::StoredTensor& output : step.outputs) {
      tensors.push_back({{"name", output.name}, {"spec", spec}, {"shape", output.shape}});
      results.push_back(printable(output.name) + " " + runtime::shape_text(output.shape));
    }
    if (!as_json) fmt::print("{}: {}\n", fmt::join(results, ", "), spec);
  }
  if (as_json) {
    fmt::print("{}\n", nlohmann::ordered_json{{"tensors", tensors}, {"copied", copied}}.dump(2));
  } else {
    print_copied(copied);
  }
}

// Puts the tensor's name in a complaint, where an op runs on many.
template <class Body>
void for_tensor(const Step& step, Body body) {
  if (step.inputs[0].name == "x" || (step.spec && step.spec->op().is_elementwise())) return body();
  in_context(fmt::format("tensor '{}'", printable(step.inputs[0].name)), body);
}

void set_shapes(runtime::Kernel& kernel, Step& step) {
  if (kernel.spec().op().is_elementwise() && step.inputs.size() == 1) {
    step.outputs[0].shape = step.inputs[0].shape;
    return;
  }
  for_tensor(step, [&] {
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      step.outputs[i].shape = HostCall(kernel).output_shape(whole_inputs(step), i);
    }
  });
}

// Writes the header, and gives the place of each tensor's data.
std::map<std::string, uint64_t> lay_out(OutputFile& file, const Request& request,
                                        const std::vector<Step>& steps) {
  files::Contents contents{.metadata = request.file.contents().metadata};
  for (const Step& step : steps) {
    std::ranges::copy(step.outputs, std::back_inserter(contents.tensors));
  }
  // The widest elements come first, so that every tensor is aligned for those who map the file.
  std::ranges::stable_sort(contents.tensors, std::greater{}, &files::StoredTensor::bits);
  const std::string header = files::file_header(request.output, contents);
  file.write(header);
  std::map<std::string, uint64_t> places;
  uint64_t place = header.size();
  for (const files::StoredTensor& tensor : contents.tensors) {
    if (!places.emplace(tensor.name, std::exchange(place, place + tensor.byte_count())).second) {
      fail(WAVECAST_IO_ERROR, "a result would be named '{}', which {} has already{}",
           printable(tensor.name), request.path,
           tensor.name.ends_with("_scale")
               ? ": to use those scales, give their format, as in scale=f32"
               : "");
    }
  }
  return places;
}

// It may be an operand under a name that the op does not know.
void warn_of_unused(const jit::Log& log, const Request& request, const std::vector<Step>& steps) {
  if (steps.size() != 1 || request.words.op().is_elementwise()) return;
  std::vector<std::string> unused;
  for (const files::StoredTensor& tensor : request.file.contents().tensors) {
    if (std::ranges::count(steps[0].inputs, tensor.name, &files::StoredTensor::name) == 0) {
      unused.push_back(printable(tensor.name));
    }
  }
  if (!unused.empty()) {
    log.warn(fmt::format("not used, and not copied: {}", fmt::join(unused, ", ")));
  }
}

std::vector<Step> plan(const Request& request) {
  const runtime::Op& op = request.words.op();
  if (&op == &runtime::to_fnuz::kOp) return plan_fnuz(request);
  return op.is_elementwise() ? plan_elementwise(request) : plan_rows(request);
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
  if (given.op().is_elementwise()) {
    Spec trial = given;
    const Dtype usual = &given.op() == &runtime::to_fnuz::kOp ? Dtype::e4m3fn : Dtype::f32;
    trial.set(runtime::cast::kFrom, given.get(runtime::cast::kFrom, usual));
    runtime::complete(trial);
  }
  const files::Container container = files::container_for(arguments.output);

  const files::TensorFile input(arguments.input);
  const Request request{given, input, arguments.input, container};
  std::vector<Step> steps = plan(request);
  warn_of_unused(context.settings().log, request, steps);
  std::ranges::stable_sort(steps, std::greater{},
                           [](const Step& step) { return step.outputs[0].bits; });
  for (Step& step : steps) {
    if (step.spec) set_shapes(context.kernel(*step.spec, device.id(), words), step);
  }

  OutputFile file(arguments.output);
  std::map<std::string, uint64_t> places = lay_out(file, request, steps);
  const bool is_cast = &given.op() == &runtime::cast::kOp;
  std::vector<CastRow> rows;
  for (const Step& step : steps) {
    const files::StoredTensor& result = step.outputs[0];
    file.seek(places.at(result.name));
    if (!step.spec) {
      file.write(result.bytes);
      continue;
    }
    runtime::Kernel& kernel = context.kernel(*step.spec, device.id());
    CastRow& row = rows.emplace_back(CastRow{.name = result.name, .spec = *step.spec});
    HostCall call(kernel);
    for_each_piece(kernel, step, [&](const Piece& piece) {
      for_tensor(step, [&] { call(piece.inputs, scalars.at(piece.first)); });
      if (is_cast) row.statistics.add(row.spec, piece.inputs[0].bytes, call.result(0), piece.count);
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        uint64_t& place = places.at(step.outputs[i].name);
        file.seek(std::exchange(place, place + call.result(i).size()));
        file.write(call.result(i));
      }
    });
    // No two tensors share random bits.
    scalars.offset += result.count();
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
