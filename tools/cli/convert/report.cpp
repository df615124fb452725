#include "tools/cli/convert/report.h"

#include <fmt/format.h>

#include <array>

#include "base/size.h"
#include "base/text.h"

namespace wavecast::cli::convert {
namespace {

constexpr auto kActionNames =
    std::to_array<std::string_view>({"copy", "relabel", "to_fnuz", "cast", "quantize"});
constexpr size_t kWorstShown = 5;

struct KindTotal {
  uint64_t tensors = 0;
  uint64_t changed = 0;
  uint64_t source_bytes = 0;
  uint64_t bytes = 0;
  std::optional<ErrorSums> error = ErrorSums{};  // nothing until all its shards are written

  void add(const Step& step, const ErrorSums* own) {
    ++tensors;
    changed += step.action != Action::copy ? 1 : 0;
    source_bytes += step.weight.source_bytes();
    bytes += step.bytes();
    if (own == nullptr) error.reset();
    if (own != nullptr && error) *error += *own;
  }

  [[nodiscard]] Json to_json(std::string_view kind) const {
    return {{"kind", kind},       {"tensors", tensors},
            {"changed", changed}, {"source_bytes", source_bytes},
            {"bytes", bytes},     {"relative_error", error ? Json(error->relative()) : Json()}};
  }
};

std::string result_format(const Step& step, const Encoding& encoding) {
  if (step.outputs.size() == 1) return step.outputs[0].type_name();
  const int64_t group = encoding.format.block.columns;
  return fmt::format("{}{}{}", encoding.format.name,
                     encoding.format.element == Dtype::i4 ? fmt::format("/{}", group) : "",
                     encoding.is_fnuz ? " fnuz" : "");
}

std::string percent(const Json& error) {
  return error.is_null() ? "" : fmt::format("{:.3g}%", 100 * error.get<double>());
}

// The name with * for each part that is a number.
std::string name_pattern(const std::string& name) {
  std::vector<std::string> parts = split(name, ".");
  std::ranges::replace_if(
      parts, [](const std::string& part) { return parse_integer<uint64_t>(part).has_value(); },
      "*");
  return printable(fmt::format("{}", fmt::join(parts, ".")));
}

// Lists the tensors, with those of the numbered layers on one line.
void print_plan(const Json& report) {
  struct Total {
    uint64_t count = 0;
    uint64_t bytes = 0;
  };
  std::map<std::pair<std::string, std::string>, Total> lines;
  size_t width = 0;
  for (const Json& tensor : report["tensors"]) {
    const std::string from = tensor["from"];
    const std::string change =
        tensor["action"] == "copy" ? ", copied" : " > " + tensor["to"].get<std::string>();
    const std::string name = name_pattern(tensor["name"]);
    Total& total =
        lines[{name, fmt::format("{:<10} {}{}", tensor["kind"].get<std::string>(), from, change)}];
    total = {total.count + 1, total.bytes + tensor["bytes"].get<uint64_t>()};
    width = std::max(width, name.size());
  }
  for (const auto& [line, total] : lines) {
    fmt::print("{:<{}} {:>6} {:>10}  {}\n", line.first, width, total.count, size_text(total.bytes),
               line.second);
  }
  fmt::print("\n");
}

void print_kinds(const Json& report) {
  const auto print_row = [](const auto&... cells) {
    fmt::print("{}\n", trim(fmt::format("{:<10} {:>8} {:>8} {:>11} {:>11} {:>11}", cells...)));
  };
  print_row("kind", "tensors", "changed", "before", "after",
            report["total"]["relative_error"].is_null() ? "" : "rel. error");
  Json rows = report["kinds"];
  rows.push_back(report["total"]);
  for (const Json& row : rows) {
    print_row(row["kind"].get<std::string>(), row["tensors"].get<uint64_t>(),
              row["changed"].get<uint64_t>(), size_text(row["source_bytes"]),
              size_text(row["bytes"]), row["changed"] == 0 ? "" : percent(row["relative_error"]));
  }
}

void print_worst(const Json& report) {
  std::vector<const Json*> worst;
  for (const Json& tensor : report["tensors"]) {
    if (tensor["relative_error"].is_number() && tensor["relative_error"] > 0) {
      worst.push_back(&tensor);
    }
  }
  std::ranges::stable_sort(worst, std::greater{}, [](const Json* tensor) {
    return tensor->at("relative_error").get<double>();
  });
  worst.resize(std::min(worst.size(), kWorstShown));
  if (!worst.empty()) fmt::print("\nlargest errors:\n");
  for (const Json* tensor : worst) {
    fmt::print("{:>9}  {}\n", percent(tensor->at("relative_error")),
               printable(tensor->at("name").get<std::string>()));
  }
}

void print_outcome(const Json& report) {
  const Json& shards = report["shards"];
  const auto written = std::count_if(shards.begin(), shards.end(),
                                     [](const Json& shard) { return shard["is_written"] == true; });
  const std::string destination = printable(report["destination"].get<std::string>());
  const std::string files =
      fmt::format("{} shard{}, the config, the index and {} other file{}", shards.size(),
                  shards.size() == 1 ? "" : "s", report["copied_files"].size(),
                  report["copied_files"].size() == 1 ? "" : "s");
  fmt::print("\n");
  if (!report["skipped_files"].empty()) {
    fmt::print("not copied: {}\n", list_some(report["skipped_files"]));
  }
  if (report["dry_run"] == true) {
    fmt::print("{} would get {}; nothing was written\n", destination, files);
  } else if (report["complete"] == true) {
    fmt::print("{} is complete: {}\n", destination, files);
  } else {
    fmt::print("{} has {} of {} shards; the job that writes the last one completes it\n",
               destination, written, shards.size());
  }
}

}  // namespace

Json make_report(const ConvertOptions& options, const Plan& plan, const SideFiles& files,
                 const ShardErrors& errors) {
  Json tensors = Json::array();
  Json shards = Json::array();
  std::map<LayerKind, KindTotal> kinds;
  KindTotal total;
  bool is_complete = !options.dry_run;
  for (size_t i = 0; i < plan.shards.size(); ++i) {
    const Shard& shard = plan.shards[i];
    const std::optional<std::vector<ErrorSums>>& known = errors[i];
    shards.push_back(
        {{"name", shard.name}, {"bytes", shard.layout.size}, {"is_written", known.has_value()}});
    is_complete &= known.has_value();
    for (size_t j = 0; j < shard.steps.size(); ++j) {
      const Step& step = shard.steps[j];
      const ErrorSums* error = known ? &known->at(j) : nullptr;
      kinds[step.kind].add(step, error);
      total.add(step, error);
      tensors.push_back({{"name", step.weight.name},
                         {"kind", name_of(step.kind)},
                         {"shape", step.weight.shape},
                         {"action", kActionNames.at(static_cast<size_t>(step.action))},
                         {"from", step.weight.source->format_text()},
                         {"to", result_format(step, plan.encoding)},
                         {"source_bytes", step.weight.source_bytes()},
                         {"bytes", step.bytes()},
                         {"relative_error", error != nullptr ? Json(error->relative()) : Json()},
                         {"shard", shard.name}});
    }
  }
  Json by_kind = Json::array();
  for (const auto& [kind, sum] : kinds) by_kind.push_back(sum.to_json(name_of(kind)));
  return {{"source", options.source},
          {"destination", options.destination},
          {"to", plan.encoding.format.name},
          {"dry_run", options.dry_run},
          {"complete", is_complete},
          {"total", total.to_json("total")},
          {"kinds", by_kind},
          {"shards", shards},
          {"copied_files", files.copied},
          {"skipped_files", files.skipped},
          {"dropped_tensors", plan.model.dropped},
          {"warnings", plan.warnings},
          {"tensors", std::move(tensors)}};
}

void print_report(const Json& report) {
  if (report["dry_run"] == true) print_plan(report);
  print_kinds(report);
  print_worst(report);
  print_outcome(report);
}

}  // namespace wavecast::cli::convert
