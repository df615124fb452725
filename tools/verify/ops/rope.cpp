// rope. A fused norm has to give the bytes of rmsnorm's own kernel, so it is restated step by step,
// with the documented order of its sum.
#include "base/text.h"
#include "runtime/codegen/graph.h"
#include "tools/verify/op_reference.h"

namespace wavecast::verify::rows {
namespace {

// Empty without mrope.
std::vector<int64_t> sections_of(const Spec& spec) {
  std::vector<int64_t> sections;
  for (const std::string& word : split(spec.text_value(), ",")) sections.push_back(std::stoi(word));
  return sections;
}

int64_t least_table_width(const Spec& spec) {
  const std::vector<int64_t> sections = sections_of(spec);
  return sections.empty() ? 2 : 2 * (sections[0] + sections[1] + sections[2]);
}

int64_t rope_width(const Spec& spec, int64_t wanted) {
  return std::clamp<int64_t>(wanted, get(spec, "rotary_offset", 0) + least_table_width(spec),
                             codegen::kMaxBufferedWidth);
}

// A partial table is a multiple of 64 wide if it can be, which every target's fast variant takes.
int64_t rotated_width(const Spec& spec, int64_t width, bool is_full) {
  if (has(spec, "mrope")) return least_table_width(spec);
  const int64_t room = width - get(spec, "rotary_offset", 0);
  return is_full      ? room / 2 * 2
         : room >= 64 ? std::max<int64_t>(room / 128, 1) * 64
                      : std::max<int64_t>(room / 4, 1) * 2;
}

int64_t rope_table_width(const Spec& spec, int64_t width, bool is_full) {
  return rotated_width(spec, width, is_full) / (has(spec, "sin") ? 2 : 1);
}

std::vector<float> normalised_head(const Row& row) {
  const RowValues input = row.input("x");
  std::vector<float> x(input.begin(), input.end());
  if (!has(row.spec, "rmsnorm")) return x;
  std::vector<float> squares = x;
  for (float& each : squares) each *= each;
  const float factor =
      1 / std::sqrt(documented_sum(squares) / static_cast<float>(x.size()) + row.scalar("eps"));
  const RowValues weight = row.input("weight");
  const auto format = get<Dtype>(row.spec, "from");
  for (size_t i = 0; i < x.size(); ++i) {
    auto value = static_cast<float>(row.end_step(x[i] * factor));
    if (!weight.empty()) {
      value *= static_cast<float>(weight[i]) + real(row.spec, "weight_offset", -0.0F);
    }
    x[i] = static_cast<float>(rounded_to(format, value, Round::nearest_even, false));
  }
  return x;
}

size_t plane_of(const Spec& spec, const std::vector<int64_t>& sections, int64_t frequency) {
  if (sections.empty()) return 0;
  if (has(spec, "mrope_interleaved")) {
    return frequency < 3 * sections[frequency % 3] ? frequency % 3 : 0;
  }
  return frequency < sections[0] ? 0 : frequency < sections[0] + sections[1] ? 1 : 2;
}

Intervals rope_row(const Row& row) {
  const std::vector<float> x = normalised_head(row);
  const CodeArray& table = row.problem().inputs.at("cos_sin");
  const bool has_sines_apart = has(row.spec, "sin");
  const int64_t half = table.shape[1] / (has_sines_apart ? 1 : 2);
  const std::vector<int64_t> sections = sections_of(row.spec);
  const size_t planes = std::max<size_t>(sections.size(), 1);
  std::vector<int64_t> positions;
  bool is_in_table = true;
  for (size_t plane = 0; plane < planes; ++plane) {
    positions.push_back(static_cast<int64_t>(row.of_token("positions", plane, planes)));
    is_in_table &= positions.back() >= 0 && positions.back() < table.shape[0];
  }
  const auto rounded = [&](float value) { return static_cast<float>(row.end_step(value)); };
  const bool is_interleaved = has(row.spec, "interleaved");
  const int offset = get(row.spec, "rotary_offset", 0);
  const float direction = has(row.spec, "inverse") ? -1 : 1;
  Intervals results;
  for (const float each : x) results.push_back(Interval::exactly(each));
  for (int64_t j = 0; j < half; ++j) {
    const auto from_table = [&](const CodeArray& from, int64_t column) {
      if (!is_in_table) return NAN;
      const int64_t position = positions[plane_of(row.spec, sections, j)];
      return rounded(static_cast<float>(
          value_of(from.dtype, from.codes.at(position * from.shape[1] + column))));
    };
    const float cosine = from_table(table, j);
    const float sine = direction * (has_sines_apart ? from_table(row.problem().inputs.at("sin"), j)
                                                    : from_table(table, half + j));
    const size_t first = offset + (is_interleaved ? 2 * j : j);
    const size_t second = first + (is_interleaved ? 1 : half);
    results[first] =
        Interval::exactly(rounded(rounded(x[first] * cosine) - rounded(x[second] * sine)));
    results[second] =
        Interval::exactly(rounded(rounded(x[second] * cosine) + rounded(x[first] * sine)));
  }
  return results;
}

constexpr std::array kRopeSpecs{
    "from=bf16",
    "from=f32 sin=f16 interleaved=true rotary_offset=32 inverse=true positions=i32 valid_rows=i32",
    "from=bf16 cos_sin=f32 stepwise=true weight=true mrope=8,12,12 to=f32",
    "from=f16 interleaved=true mrope=12,10,10 mrope_interleaved=true rotary_offset=6 slots=i32",
    "from=bf16 weight=true scheme=token to=fp8 slots=i64 unquantized=true",
};

constexpr std::array kRopeReferences{OpReference{
    .op = "rope",
    .standard_specs = kRopeSpecs,
    .rows = {.row = rope_row, .fit_width = rope_width, .table_width = rope_table_width}}};

}  // namespace

extern "C" constinit const ReferenceList rope_references = kRopeReferences;

}  // namespace wavecast::verify::rows
