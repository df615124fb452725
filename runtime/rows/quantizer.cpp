#include "runtime/rows/quantizer.h"

#include <bit>

#include "runtime/rows/amax.h"
#include "runtime/rows/scale_search.h"
#include "runtime/rows/scale_stages.h"

namespace wavecast::runtime::rows {
namespace {

// The smallest normal f32, and the lower bound of every computed scale.
constexpr float kMinScale = 0x1p-126F;

// What search=full tries, for each ScaleRecipe. Clipping the amax by more than a tenth would lower
// the squared error further, but a model suffers more from the loss of its largest weights.
constexpr SearchWindow kRatioWindow{6, 7};   // in 64ths of the amax
constexpr SearchWindow kMxWindow{2, 1};      // in powers of two
constexpr SearchWindow kNvfp4Window{16, 8};  // in codes of e4m3fn

// Adds the stages of a scheme. docs/quantization.md gives the arithmetic, in which M is the largest
// element.
class Quantizer {
 public:
  Quantizer(const Spec& spec, Graph& graph, const codegen::Numbers& x)
      : spec_(spec),
        graph_(graph),
        x_(x),
        ordered_floats_(x.floats),
        quantization_(spec),
        element_(get<Dtype>(spec, "to")),
        rounding_{get(spec, "round", Round::nearest_even), true},
        largest_(literal(quantization_.max)) {
    graph.include("stages/scales.h");
    graph.set_run(quantization_.run());
    if (rounds_by_way_of_bf16()) {
      graph.include("stages/bf16.h");
      x_.floats = graph.floats("split_bf16($0)", {x_.codes});
    }
  }

  void add_stages() {
    if (quantization_.needs_tensor_amax) add_tensor_amax_phase();
    const ScaleRecipe kind = quantization_.rules().recipe;
    const Value codes = kind == ScaleRecipe::ratio          ? ratio_codes()
                        : kind == ScaleRecipe::power_of_two ? mx_codes()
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

  // What a ratio scale has to cover. With zero points, `span` runs from the least element to the
  // greatest, and `depth` from the least to 0; both include 0. Without, `span` is the amax.
  struct Extent {
    Value span;
    std::optional<Value> depth;
  };

  [[nodiscard]] bool is_given() const { return quantization_.scales == ScaleSource::given; }
  // True if all lanes of a pack share one scale, which is then a float rather than Floats.
  [[nodiscard]] bool has_scale_per_pack() const {
    return !quantization_.axis && (quantization_.group == 0 || quantization_.run() >= graph_.lanes);
  }

  // On the CPU, narrowing by way of bf16 handles twice as many lanes per instruction. The lanes are
  // then in split_bf16's order until narrow_ratios joins them.
  [[nodiscard]] bool rounds_by_way_of_bf16() const {
    const bool is_mx = quantization_.rules().recipe == ScaleRecipe::power_of_two;
    const bool is_small_float = is_float(element_) && format_of(element_).bits <= 8;
    return !graph_.target.is_gpu_form() && x_.format == Dtype::bf16 && has_scale_per_pack() &&
           rounding_.mode == Round::nearest_even && !has(spec_, "zero_point") &&
           (is_small_float || (is_mx && !quantization_.clamps));
  }

  Value narrow_ratios(Value ratios, codegen::ValueFacts known) {
    if (!rounds_by_way_of_bf16()) return narrow(graph_, ratios, element_, rounding_, known);
    // A bf16 times a power of two is a bf16, or so small that it rounds to zero.
    const bool is_exact =
        quantization_.rules().recipe == ScaleRecipe::power_of_two && !quantization_.clamps;
    const Value halves = graph_.stage(
        "Codes<16>", is_exact ? "join_bf16(as_words($0))" : "join_bf16_to_odd(as_words($0))",
        {ratios});
    return convert(graph_, halves, Dtype::bf16, element_, rounding_);
  }

  void store_scale(Value code) {
    graph_.store_element(graph_.output("scale"), scale_index(graph_, quantization_), code);
  }

  // A scale is monotonic in its amax, so each work item computes the scale for its own elements,
  // and an atomic maximum of those is the tensor's scale.
  void add_tensor_amax_phase() {
    graph_.include("stages/atomics.h");
    graph_.end_phase();
    const Value amax = find_amax(graph_, x_, Level::tile);
    const Value scale = quantization_.has_ratio_recipe()
                            ? ratio_scale(amax).scale
                            : graph_.real(fmt::format("nvfp4_global_scale($0, {}, {})", largest_,
                                                      nvfp4_top_scale(quantization_.search)),
                                          {amax});
    graph_.effect(fmt::format("atomic_max_float({}, 0, as_word($0) != 0 ? $1 : 0)",
                              codegen::row_name(tensor_scale_output(graph_))),
                  {amax, scale});
    graph_.end_phase();
  }

  // The same atomic maximum for each block or group that spans work items. Returns the final scale.
  Value add_block_amax_phase() {
    graph_.include("stages/atomics.h");
    const codegen::Tensor scales = graph_.output("scale");
    const Value index = scale_index(graph_, quantization_);
    store_scale(graph_.word("0"));
    graph_.end_phase();
    graph_.effect(fmt::format("atomic_max_float({}, $0, $1)", codegen::row_name(scales)),
                  {index, ratio_scale(find_amax(graph_, x_, Level::group)).scale});
    graph_.end_phase();
    return read_element(graph_, scales, index);
  }

  // True if every computed scale is from 2^-80 to FLT_MAX / 6, so that dividing by way of a
  // reciprocal neither overflows nor loses a bit that matters.
  [[nodiscard]] bool has_moderate_scales() const {
    const double least = std::max<double>(quantization_.min_scale,
                                          double{quantization_.min_amax} / quantization_.max);
    return quantization_.max >= 6 && least >= 0x1p-80 &&
           (graph_.target.is_gpu_form() || graph_.has_fused_multiply_add());
  }

  // True if a scale computed from the elements' own amax keeps them in range with no clamp: x /
  // scale then exceeds M by a few ulps at most, and rounds back to M.
  [[nodiscard]] bool scale_bounds_elements() const {
    const Format& format = format_of(element_);
    const bool is_nearest =
        rounding_.mode == Round::nearest_even || rounding_.mode == Round::nearest_away;
    const bool is_element =
        std::bit_cast<uint32_t>(quantization_.max) << (9 + format.mantissa_bits) == 0;
    return is_float(element_) && is_nearest && is_element && has_moderate_scales() &&
           has_scale_per_pack() && !has(spec_, "search") && !has(spec_, "scale_via");
  }

  Value round_scale_up(Value scale, Dtype format) {
    graph_.include("convert.h");
    return graph_.real(
        fmt::format("as_float(convert_code<{}, {}>(convert_code<Dtype::f32, {}>(as_word($0))))",
                    codegen::dtype_source(format), codegen::rounding_source(graph_, Dtype::f32, {}),
                    codegen::rounding_source(graph_, format, {Round::up, true})),
        {scale});
  }

  RatioScale ratio_scale(Value amax) {
    const Value bounded =
        graph_.real(fmt::format("bounded_amax($0, $1, {})", literal(quantization_.min_amax)),
                    {amax, graph_.scalar("ub")});
    const bool divides_quickly = has_moderate_scales() && graph_.target.is_gpu_form();
    if (divides_quickly) graph_.include("stages/division.h");
    const Value unbounded =
        graph_.real(has(spec_, "reciprocal_max") ? fmt::format("$0 * (1 / {})", largest_)
                    : divides_quickly            ? fmt::format("divide($0, {0}, 1 / {0})", largest_)
                                                 : fmt::format("$0 / {}", largest_),
                    {bounded});
    const float least = std::max(quantization_.min_scale, kMinScale);
    Value scale =
        graph_.real(fmt::format("bounded($0, {}, kLargestFloat)", literal(least)), {unbounded});
    if (has(spec_, "pow2")) scale = graph_.real("round_up_to_power_of_two($0)", {scale});
    if (has(spec_, "scale_via")) scale = round_scale_up(scale, get<Dtype>(spec_, "scale_via"));
    return {bounded, unbounded, scale};
  }

  Extent find_extent() {
    const Level level = quantization_.group == 0 ? Level::row : Level::group;
    if (quantization_.is_symmetric) return {find_amax(graph_, x_, level)};
    const auto furthest = [&](const char* side) {
      const Value one_side =
          graph_.floats(fmt::format("select($0 {} 0.0F, $0, 0.0F)", side), {x_.floats});
      return find_amax(graph_, {.format = Dtype::f32, .floats = one_side, .are_computed = true},
                       level);
    };
    const Value depth = furthest("<");
    return {graph_.real("$0 + $1", {furthest(">"), depth}), depth};
  }

  std::optional<Value> zero_point(const Extent& extent, Value scale) {
    if (!extent.depth) return std::nullopt;
    const auto [lowest, highest] = integer_range(element_);
    return graph_.real(
        fmt::format("zero_point_for($0, $1, {}, {})", literal(lowest), literal(highest)),
        {*extent.depth, scale});
  }

  // The multiple of the extent whose scale and zero point give the least error.
  Extent search_extent(const Extent& extent) {
    const auto extent_at = [&](Value steps) {
      const auto stretch = [&](Value length) {
        return graph_.real("$0 * (static_cast<float>(64 + $1) / 64)", {length, steps});
      };
      Extent stretched{stretch(extent.span)};
      if (extent.depth) stretched.depth = stretch(*extent.depth);
      return stretched;
    };
    const Value usual = ratio_scale(extent.span).scale;
    return extent_at(search_scale(spec_, graph_, ordered_floats_, kRatioWindow, [&](Value steps) {
      const Extent tried = extent_at(steps);
      const Value scale = ratio_scale(tried.span).scale;
      return ScaleTrial{graph_.real("1 / $0", {scale}), graph_.real("$0 / $1", {scale, usual}),
                        zero_point(tried, scale)};
    }));
  }

  Value ratio_codes() {
    if (is_given()) return apply_scale(read_given(graph_, quantization_, "scale"));
    if (quantization_.needs_tensor_amax) return apply_scale(read_tensor_scale(graph_));
    if (quantization_.scales == ScaleSource::earlier_launch) {
      return apply_scale(add_block_amax_phase());
    }

    Extent extent = find_extent();
    if (has(spec_, "search")) extent = search_extent(extent);
    const RatioScale steps = ratio_scale(extent.span);
    store_scale(graph_.word("as_word($0)", {steps.scale}));
    computed_zero_point_ = zero_point(extent, steps.scale);
    if (computed_zero_point_) {
      const Value code = graph_.word("static_cast<i32>($0)", {*computed_zero_point_});
      graph_.store_element(graph_.output("zero_point"), scale_index(graph_, quantization_), code);
    }
    if (scale_bounds_elements()) return apply_own_scale(extent.span, steps);
    if (!has(spec_, "reciprocal_amax")) return apply_scale(steps.scale);
    return round_elements(
        graph_.floats("$0 * $1", {x_.floats, element_factor(steps, steps.scale)}));
  }

  // The factor that elements are multiplied by: 1 / scale, or M / amax for reciprocal_amax=true.
  Value element_factor(const RatioScale& steps, Value scale) {
    if (!has(spec_, "reciprocal_amax")) return graph_.real("1 / $0", {scale});
    return graph_.real(fmt::format("$0 == $1 ? {} / $2 : 1 / $0", largest_),
                       {scale, steps.unbounded, steps.bounded_amax});
  }

  // True if the kernel can turn on the mode in which AMD's fp8 instructions saturate. The mode also
  // changes conversions to 16 bits: see enable_fp8_saturation in stages/target/gfx_fp8.h.
  [[nodiscard]] bool may_set_saturation_mode() const {
    const bool has_one_scale =
        !graph_.walks_tiles() &&
        (quantization_.group == 0 || graph_.variant.packs == graph_.packs_per_run());
    const bool narrows_in_hardware =
        graph_.includes("stages/target/gfx_halves.h") || graph_.includes("stages/library.h");
    return graph_.target.processor != "gfx1250" && (has_one_scale || !narrows_in_hardware);
  }

  // The fast path when scale_bounds_elements() holds. Only an Inf, or an amax over `ub`, takes an
  // element out of range, so the clamp goes in a branch that is rarely taken.
  Value apply_own_scale(Value amax, const RatioScale& steps) {
    const bool needs_range = is_gfx_fp8(graph_, element_);
    const bool has_headroom = quantization_.max < largest_float(element_);
    const bool sets_mode = needs_range && !has_headroom && may_set_saturation_mode();
    const Value scale =
        sets_mode ? graph_.real("enable_fp8_saturation($0)", {steps.scale}) : steps.scale;
    const Value exceeds_bound = graph_.stage("bool", "$0 > $1", {amax, steps.bounded_amax});
    Value ratios{};
    // The reciprocal of a power of two is exact.
    if (quantization_.reciprocal || has(spec_, "pow2")) {
      ratios = graph_.floats("$0 * $1", {x_.floats, element_factor(steps, scale)});
      if (needs_range || has_headroom) {
        ratios = graph_.fixup(fmt::format("limit($0, {})", largest_), {ratios, exceeds_bound});
      }
    } else {
      graph_.include("stages/division.h");
      const Value in_range =
          graph_.fixup(fmt::format("limit($0, lesser($2 * {}, kLargestFloat))", largest_),
                       {x_.floats, exceeds_bound, steps.scale});
      ratios = graph_.floats("divide($0, $1, $2)",
                             {in_range, scale, graph_.real("reciprocal($0)", {scale})});
    }
    return narrow_ratios(ratios, {.is_in_range = has_headroom || sets_mode});
  }

  // The general path, which is right for any scale and any element.
  Value apply_scale(Value scale) {
    if (quantization_.reciprocal) {
      const Value factor = graph_.stage(graph_[scale].type, "1.0F / $0", {scale});
      return round_elements(graph_.floats("$0 * $1", {x_.floats, factor}));
    }
    // math::Divider is exact for quotients of 2^-70 or more. It can serve only the rounding modes
    // that give one result for all smaller quotients of a sign.
    const Round mode = rounding_.mode;
    const bool ignores_tiny = mode != Round::down && mode != Round::up && mode != Round::odd;
    if (!graph_.target.is_gpu_form() || !has_scale_per_pack() || !ignores_tiny) {
      return round_elements(graph_.floats("$0 / $1", {x_.floats, scale}));
    }
    graph_.include_library("math/divider.h");
    const Value divider = graph_.stage("math::Divider", "math::Divider($0)", {scale});
    return round_elements(
        library_call(graph_, "Floats", "$1(to_pack<32>($0))", {x_.floats, divider}));
  }

  Value round_elements(Value ratios, codegen::ValueFacts known = {}) {
    if (quantization_.clamps) {
      ratios = graph_.floats(fmt::format("limit($0, {})", largest_), {ratios});
    }
    if (!has(spec_, "zero_point") && !computed_zero_point_) return narrow_ratios(ratios, known);
    std::vector arguments{ratios, computed_zero_point_
                                      ? *computed_zero_point_
                                      : read_given(graph_, quantization_, "zero_point")};
    if (rounding_.mode == Round::stochastic) arguments.push_back(graph_.random(Level::pack));
    const std::string call = fmt::format(
        "round_with_zero_points<{}, Round::{}, {}>(to_pack<32>($0), to_pack<32>(Floats($1)){})",
        codegen::dtype_source(element_), name_of(rounding_.mode), codegen::path_source(graph_),
        arguments.size() > 2 ? ", $2" : "");
    return library_call(graph_, codegen::codes_type(format_of(element_).bits), call, arguments);
  }

  Value usual_mx_code() {
    const Value amax = find_amax(graph_, x_, Level::group, NanRule::propagated);
    if (quantization_.scale_round == ScaleRound::rceil) {
      return graph_.word(fmt::format("mx_code_of_ratio($0, {})", largest_), {amax});
    }
    const Format& format = format_of(element_);
    const int precision = is_float(element_) ? format.mantissa_bits : format.bits - 2;
    const uint32_t carry = quantization_.scale_round == ScaleRound::floor ? 0
                           : quantization_.scale_round == ScaleRound::ceil
                               ? 0x007FFFFF
                               : 0x00400000 >> precision;
    return graph_.word(fmt::format("mx_code($0, {:#x}, {})", carry,
                                   (std::bit_cast<uint32_t>(quantization_.max) >> 23) - 127),
                       {amax});
  }

  Value computed_mx_code() {
    const Value usual = usual_mx_code();
    if (!has(spec_, "search")) return usual;
    const auto code_at = [&](Value steps) {
      return graph_.word("step_mx_code($0, $1)", {usual, steps});
    };
    return code_at(search_scale(spec_, graph_, ordered_floats_, kMxWindow, [&](Value steps) {
      const Value code = code_at(steps);
      return ScaleTrial{graph_.real("mx_factor($0, true)", {code}),
                        graph_.real("as_float((127 + $0 - $1) << 23)", {code, usual})};
    }));
  }

  // A group whose scale is NaN gets elements of 0.
  Value mx_codes() {
    const Value code =
        is_given() ? graph_.load_element(graph_.input("scale"), scale_index(graph_, quantization_))
                   : computed_mx_code();
    if (!is_given()) store_scale(code);
    // With an M of 4 or more, no amax gives the largest scale code, so mx_factor need not handle
    // it.
    const Value factor = graph_.real(
        fmt::format("{}mx_factor($0, {})", has_scale_per_pack() ? "" : "$0 == kMxNan ? 0 : ",
                    is_given() || quantization_.max < 4),
        {code});
    const Value ratios = graph_.floats("$0 * $1", {x_.floats, factor});
    // A NaN element makes a computed scale NaN, and then the element's own code does not matter.
    const codegen::ValueFacts known{.has_no_nan = !is_given()};
    if (!has_scale_per_pack()) {
      return round_elements(graph_.floats("select($1 == 0.0F, 0.0F, $0)", {ratios, factor}), known);
    }
    const Value codes = round_elements(ratios, known);
    const std::string type = graph_[codes].type;
    return graph_.stage(type, fmt::format("$1 == kMxNan ? {}(0) : $0", type), {codes, code});
  }

  Value nvfp4_factor(Value global, Value scale) {
    return graph_.real("$0 / $1", {graph_.real("1 / $0", {global}), scale});
  }

  Value computed_nvfp4_scale(Value global) {
    const Value amax = find_amax(graph_, x_, Level::group);
    const Value usual =
        graph_.real(fmt::format("nvfp4_scale($0, {}, $1)", largest_), {amax, global});
    if (!has(spec_, "search")) return usual;
    const bool is_full = quantization_.search == ScaleSearch::full;
    const auto scale_at = [&](Value steps) {
      if (is_full) return graph_.real("step_nvfp4_scale($0, $1)", {usual, steps});
      return graph_.real("$1 == 0 ? $0 : $2",
                         {usual, steps, graph_.real("nvfp4_scale($0, 4, $1)", {amax, global})});
    };
    const SearchWindow window = is_full ? kNvfp4Window : SearchWindow{0, 1};
    return scale_at(search_scale(spec_, graph_, ordered_floats_, window, [&](Value steps) {
      const Value scale = scale_at(steps);
      return ScaleTrial{nvfp4_factor(global, scale), graph_.real("$0 / $1", {scale, usual})};
    }));
  }

  Value nvfp4_codes() {
    const Value global = read_global_scale(graph_);
    const Value scale =
        is_given() ? read_given(graph_, quantization_, "scale") : computed_nvfp4_scale(global);
    if (!is_given()) store_scale(graph_.word("nvfp4_code($0)", {scale}));
    return round_elements(graph_.floats("$0 * $1", {x_.floats, nvfp4_factor(global, scale)}));
  }

  const Spec& spec_;
  Graph& graph_;
  codegen::Numbers x_;
  Value ordered_floats_;  // x's lanes in their own order, which x_.floats may not have
  Quantization quantization_;
  Dtype element_;
  codegen::Rounding rounding_;
  std::string largest_;  // M, as source text
  std::optional<Value> computed_zero_point_;
};

}  // namespace

void quantize(const Spec& spec, Graph& graph, const codegen::Numbers& x) {
  Quantizer(spec, graph, x).add_stages();
}

}  // namespace wavecast::runtime::rows
