#include "runtime/ops/rows/quantizer.h"

#include <bit>

#include "runtime/ops/rows/amax.h"
#include "runtime/ops/rows/scale_stages.h"

namespace wavecast::runtime::rows {
namespace {

// The least normal f32, which no computed scale is under.
constexpr float kLeastScale = 0x1p-126F;

class Quantizer {
 public:
  Quantizer(const Spec& spec, Graph& graph, const codegen::Numbers& x)
      : spec_(spec),
        graph_(graph),
        x_(x),
        recipe_(spec),
        element_(get<Dtype>(spec, "to")),
        rounding_{get(spec, "round", Round::nearest_even), true},
        largest_(literal(recipe_.max)) {
    graph.include("stages/scales.h");
    graph.set_run(recipe_.run());
  }

  void add_stages() {
    if (recipe_.measures_tensor) measure_tensor();
    const Recipe kind = recipe_.rules().recipe;
    const Value codes = kind == Recipe::ratio          ? ratio_codes()
                        : kind == Recipe::power_of_two ? mx_codes()
                                                       : nvfp4_codes();
    store_codes(graph_, graph_.output("x"), codes);
  }

 private:
  // The steps from an amax to an f32 scale.
  struct RatioScale {
    Value bounded_amax;
    Value unbounded;
    Value scale;
  };

  [[nodiscard]] bool is_given() const { return recipe_.scales == Scales::given; }
  // Whether a pack's lanes share one scale, which stages then get as a float.
  [[nodiscard]] bool has_scale_per_pack() const {
    return !recipe_.axis && (recipe_.group == 0 || recipe_.run() >= graph_.lanes);
  }

  void store_scale(Value code) {
    graph_.store_element(graph_.output("scale"), scale_index(graph_, recipe_), code);
  }

  // A scale grows with its amax, so items that share one each raise it to what their own elements
  // ask.
  void measure_tensor() {
    graph_.include("stages/atomics.h");
    graph_.end_phase();
    const Value amax = find_amax(graph_, x_, Level::tile);
    const Value scale =
        recipe_.has_float_recipe()
            ? ratio_scale(amax).scale
            : graph_.real(fmt::format("nvfp4_global_scale($0, {})", largest_), amax);
    graph_.effect(fmt::format("raise_atomically({}, 0, as_word($0) != 0 ? $1 : 0)",
                              codegen::row_name(measured_tensor(graph_))),
                  {amax, scale});
    graph_.end_phase();
  }

  Value measure_blocks() {
    graph_.include("stages/atomics.h");
    const codegen::Tensor scales = graph_.output("scale");
    const Value index = scale_index(graph_, recipe_);
    store_scale(graph_.word("0"));
    graph_.end_phase();
    graph_.effect(fmt::format("raise_atomically({}, $0, $1)", codegen::row_name(scales)),
                  {index, ratio_scale(find_amax(graph_, x_, Level::group)).scale});
    graph_.end_phase();
    return read_element(graph_, scales, index);
  }

  // Whether every computed scale is from 2^-80 to FLT_MAX / 6, so that division by way of a
  // reciprocal neither overflows nor loses a bit that matters.
  [[nodiscard]] bool has_moderate_scales() const {
    const double least =
        std::max<double>(recipe_.min_scale, double{recipe_.min_amax} / recipe_.max);
    return recipe_.max >= 6 && least >= 0x1p-80 &&
           (graph_.target.is_gpu_form() || graph_.has_fused_multiply_add());
  }

  // Whether a scale from the elements' own amax keeps them in range with no clamp. They then pass M
  // by a few ulps at most, and have to round back to it.
  [[nodiscard]] bool scale_bounds_elements() const {
    const Format& format = format_of(element_);
    const bool is_nearest =
        rounding_.mode == Round::nearest_even || rounding_.mode == Round::nearest_away;
    const bool is_element = std::bit_cast<uint32_t>(recipe_.max) << (9 + format.mantissa_bits) == 0;
    return is_float(element_) && is_nearest && is_element && has_moderate_scales() &&
           has_scale_per_pack();
  }

  RatioScale ratio_scale(Value amax) {
    const Value bounded =
        graph_.real(fmt::format("bounded_amax($0, $1, {})", literal(recipe_.min_amax)), amax,
                    graph_.scalar("ub"));
    const bool divides_quickly = has_moderate_scales() && graph_.target.is_gpu_form();
    if (divides_quickly) graph_.include("stages/division.h");
    const Value unbounded =
        graph_.real(has(spec_, "reciprocal_max") ? fmt::format("$0 * (1 / {})", largest_)
                    : divides_quickly            ? fmt::format("divide($0, {0}, 1 / {0})", largest_)
                                                 : fmt::format("$0 / {}", largest_),
                    bounded);
    const float least = std::max(recipe_.min_scale, kLeastScale);
    Value scale =
        graph_.real(fmt::format("bounded($0, {}, kLargestFloat)", literal(least)), unbounded);
    if (has(spec_, "pow2")) scale = graph_.real("round_up_to_power_of_two($0)", scale);
    return {bounded, unbounded, scale};
  }

  Value ratio_codes() {
    if (is_given()) return apply_scale(read_given(graph_, recipe_, "scale"));
    if (recipe_.measures_tensor) return apply_scale(read_measured_scale(graph_));
    if (recipe_.scales == Scales::measured) return apply_scale(measure_blocks());

    const Value amax = find_amax(graph_, x_, recipe_.group == 0 ? Level::row : Level::group);
    const RatioScale steps = ratio_scale(amax);
    store_scale(graph_.word("as_word($0)", steps.scale));
    if (scale_bounds_elements()) return apply_own_scale(amax, steps);
    if (!has(spec_, "reciprocal_amax")) return apply_scale(steps.scale);
    return round_elements(graph_.floats("$0 * $1", x_.floats, own_factor(steps, steps.scale)));
  }

  Value own_factor(const RatioScale& steps, Value scale) {
    if (!has(spec_, "reciprocal_amax")) return graph_.real("1 / $0", scale);
    return graph_.real(fmt::format("$0 == $1 ? {} / $2 : 1 / $0", largest_), scale, steps.unbounded,
                       steps.bounded_amax);
  }

  // Whether this thread may set the mode in which gfx's fp8 instructions saturate: see
  // saturate_fp8_after.
  [[nodiscard]] bool may_set_saturation_mode() const {
    const bool has_one_scale =
        !graph_.walks_tiles() &&
        (recipe_.group == 0 || graph_.variant.packs == graph_.packs_per_run());
    const bool narrows_in_hardware =
        graph_.includes("stages/target/gfx_halves.h") || graph_.includes("stages/library.h");
    return graph_.target.processor != "gfx1250" && (has_one_scale || !narrows_in_hardware);
  }

  // Only an Inf, or an amax over `ub`, takes an element out of range, and that is rare.
  Value apply_own_scale(Value amax, const RatioScale& steps) {
    const bool needs_range = narrows_with_gfx_fp8(graph_, element_);
    const bool has_headroom = recipe_.max < largest_float(element_);
    const bool sets_mode = needs_range && !has_headroom && may_set_saturation_mode();
    const Value scale =
        sets_mode ? graph_.real("saturate_fp8_after($0)", steps.scale) : steps.scale;
    const Value is_cut = graph_.stage("bool", "$0 > $1", {amax, steps.bounded_amax});
    Value ratios{};
    // The reciprocal of a power of two is exact.
    if (recipe_.reciprocal || has(spec_, "pow2")) {
      ratios = graph_.floats("$0 * $1", x_.floats, own_factor(steps, scale));
      if (needs_range || has_headroom) {
        ratios = graph_.rarely(fmt::format("limit($0, {})", largest_), {ratios, is_cut});
      }
    } else {
      graph_.include("stages/division.h");
      const Value in_range =
          graph_.rarely(fmt::format("limit($0, lesser($2 * {}, kLargestFloat))", largest_),
                        {x_.floats, is_cut, steps.scale});
      ratios = graph_.floats("divide($0, $1, $2)", in_range, scale,
                             graph_.real("reciprocal($0)", scale));
    }
    return narrow(graph_, ratios, element_, rounding_, {.is_in_range = has_headroom || sets_mode});
  }

  // For any scale, and any element.
  Value apply_scale(Value scale) {
    if (recipe_.reciprocal) {
      const Value factor = graph_.stage(graph_[scale].type, "1.0F / $0", {scale});
      return round_elements(graph_.floats("$0 * $1", x_.floats, factor));
    }
    // The divider is exact from 2^-70 on, and these modes treat all smaller numbers of a sign
    // alike.
    const Round mode = rounding_.mode;
    const bool ignores_tiny = mode != Round::down && mode != Round::up && mode != Round::odd;
    if (!graph_.target.is_gpu_form() || !has_scale_per_pack() || !ignores_tiny) {
      return round_elements(graph_.floats("$0 / $1", x_.floats, scale));
    }
    graph_.include_library("math/divider.h");
    const Value divider = graph_.stage("math::Divider", "math::Divider($0)", {scale});
    return round_elements(
        library_call(graph_, "Floats", "$1(to_pack<32>($0))", {x_.floats, divider}));
  }

  Value round_elements(Value ratios, codegen::Known known = {}) {
    if (recipe_.clamps) ratios = graph_.floats(fmt::format("limit($0, {})", largest_), ratios);
    if (!has(spec_, "zero_point")) return narrow(graph_, ratios, element_, rounding_, known);
    std::vector arguments{ratios, read_given(graph_, recipe_, "zero_point")};
    if (rounding_.mode == Round::stochastic) arguments.push_back(graph_.random(Level::pack));
    const std::string call = fmt::format(
        "round_with_zero_points<{}, Round::{}, {}>(to_pack<32>($0), to_pack<32>(Floats($1)){})",
        codegen::dtype_source(element_), name_of(rounding_.mode), codegen::path_source(graph_),
        arguments.size() > 2 ? ", $2" : "");
    return library_call(graph_, codegen::codes_type(format_of(element_).bits), call, arguments);
  }

  Value computed_mx_code() {
    const Value amax = find_amax(graph_, x_, Level::group, NanRule::wins);
    if (recipe_.scale_round == ScaleRound::rceil) {
      return graph_.word(fmt::format("mx_code_of_ratio($0, {})", largest_), amax);
    }
    const Format& format = format_of(element_);
    const int precision = is_float(element_) ? format.mantissa_bits : format.bits - 2;
    const uint32_t carry = recipe_.scale_round == ScaleRound::floor  ? 0
                           : recipe_.scale_round == ScaleRound::ceil ? 0x007FFFFF
                                                                     : 0x00400000 >> precision;
    return graph_.word(fmt::format("mx_code($0, {:#x}, {})", carry,
                                   (std::bit_cast<uint32_t>(recipe_.max) >> 23) - 127),
                       amax);
  }

  // The CPU rounds twice as many 16-bit lanes at once. Subnormal products all round to zero.
  [[nodiscard]] bool stays_in_bf16() const {
    return !graph_.target.is_gpu_form() && x_.format == Dtype::bf16 &&
           rounding_.mode == Round::nearest_even && !recipe_.clamps;
  }

  Value round_bf16_times(Value factor) {
    graph_.include("stages/bf16.h");
    const Value products =
        graph_.stage("Codes<16>", "times_power_of_two($0, $1)", {x_.codes, factor});
    return convert(graph_, products, Dtype::bf16, element_, rounding_);
  }

  // Under a NaN scale every element is 0.
  Value mx_codes() {
    const Value code =
        is_given() ? graph_.load_element(graph_.input("scale"), scale_index(graph_, recipe_))
                   : computed_mx_code();
    if (!is_given()) store_scale(code);
    // From an M of 4 on, no amax gives the largest scale.
    const Value factor = graph_.real(
        fmt::format("{}mx_factor($0, {})", has_scale_per_pack() ? "" : "$0 == kMxNan ? 0 : ",
                    is_given() || recipe_.max < 4),
        code);
    const Value ratios = graph_.floats("$0 * $1", x_.floats, factor);
    // A computed scale is NaN wherever an element is.
    const codegen::Known known{.has_no_nan = !is_given()};
    if (!has_scale_per_pack()) {
      return round_elements(graph_.floats("select($1 == 0.0F, 0.0F, $0)", ratios, factor), known);
    }
    const Value codes = stays_in_bf16() ? round_bf16_times(factor) : round_elements(ratios, known);
    const std::string type = graph_[codes].type;
    return graph_.stage(type, fmt::format("$1 == kMxNan ? {}(0) : $0", type), {codes, code});
  }

  Value nvfp4_codes() {
    const Value global = read_global_scale(graph_);
    const Value scale = is_given() ? read_given(graph_, recipe_, "scale")
                                   : graph_.real(fmt::format("nvfp4_scale($0, {}, $1)", largest_),
                                                 find_amax(graph_, x_, Level::group), global);
    if (!is_given()) store_scale(graph_.word("nvfp4_code($0)", scale));
    const Value factor = graph_.real("$0 / $1", graph_.real("1 / $0", global), scale);
    return round_elements(graph_.floats("$0 * $1", x_.floats, factor));
  }

  const Spec& spec_;
  Graph& graph_;
  codegen::Numbers x_;
  Quantization recipe_;
  Dtype element_;
  codegen::Rounding rounding_;
  std::string largest_;  // M, as source text
};

}  // namespace

void quantize(const Spec& spec, Graph& graph, const codegen::Numbers& x) {
  Quantizer(spec, graph, x).add_stages();
}

}  // namespace wavecast::runtime::rows
