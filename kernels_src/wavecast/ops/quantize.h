// quantize, alone or after another op.
#ifndef WAVECAST_OPS_QUANTIZE_H
#define WAVECAST_OPS_QUANTIZE_H

#include "wavecast/rows/recipes.h"
#include "wavecast/rows/scales.h"

namespace wavecast::rowwise {

// A tensor's measured scale is left at 0 if no element has a magnitude, and that stands for 1.
WAVECAST_FN u32 one_for_zero(u32 bits) { return bits == 0 ? bits_of(1.0F) : bits; }

// The Sink.
struct Quantizer {
  template <class Row>
  static WAVECAST_FN void prepare(const Row& row) {
    using C = typename Row::C;
    const Args& args = row.args;
    if constexpr (C::kMeasuresTensor) {
      u32* const scale = in_global_memory(args.measured_scale);
      if (row.index == 0 && row.leads() && args.phase != kMeasure) {
        *scale = args.phase == kClear ? 0 : one_for_zero(*scale);
      }
      if (args.phase != kApply) return;
    }
    if constexpr (C::kScaleLayout >= ScaleLayout::aiter && C::kScales == Scales::in_pass) {
      pad_scales(row);
    }
  }

  template <class Row, class View>
  static WAVECAST_FN void write(Row& row, const View& view) {
    using C = typename Row::C;
    if constexpr (!C::kIsFused) {
      quantize(row, view);
    } else if constexpr (C::kScheme == Scheme::token && C::kScales == Scales::in_pass) {
      quantize(row, row.keep(unquantized(row, view)));
    } else {
      quantize(row, unquantized(row, view));
    }
  }

  template <class Row>
  static WAVECAST_FN auto recipe_of(const Row& row) {
    using C = typename Row::C;
    if constexpr (C::kScheme == Scheme::mx) {
      return MxRecipe<C>{};
    } else if constexpr (C::kScheme == Scheme::nvfp4) {
      return Nvfp4Recipe<C>{{}, tensor_scale(row)};
    } else {
      return FloatRecipe<C>{{}, value_of(row.args.upper_bound)};
    }
  }

 private:
  template <class Row>
  static WAVECAST_FN float tensor_scale(const Row& row) {
    if constexpr (Row::C::kMeasuresTensor) {
      return as_float(one_for_zero(*in_global_memory(row.args.measured_scale)));
    } else {
      return value_of(row.args.tensor_scale);
    }
  }

  // What the first op would have stored, had it run alone.
  template <class Row, class View>
  static WAVECAST_FN auto unquantized(const Row& row, const View& view) {
    using C = typename Row::C;
    return [&](auto at) WAVECAST_INLINE {
      const auto codes = nearest_codes<C::kFormats[kUnquantized], C::kPath>(view(at));
      if constexpr (decltype(at)::kWrites && C::kBits[kUnquantized] != 0) {
        row.template open<kUnquantized>().put(at, codes);
      }
      return to_f32<C::kFormats[kUnquantized], C::kPath>(codes);
    };
  }

  template <class Row, class View>
  static WAVECAST_FN void quantize(Row& row, const View& view) {
    using C = typename Row::C;
    using Recipe = decltype(recipe_of(row));
    const Recipe recipe = recipe_of(row);
    const auto key = [&](float x) WAVECAST_INLINE { return recipe.key(x); };
    const auto zero_points = read_zero_points(row);
    const auto out = row.template open<kOut>();
    const RandomStream random = row.random(row.args.width);
    const auto put = [&](auto at, const Floats& ratios) WAVECAST_INLINE {
      if constexpr (C::kHasZeroPoint) {
        out.put(at, shifted_codes<C>(ratios, zero_points(at), random.skip(at.column)));
      } else {
        out.put(at, convert_lanes<Dtype::f32, C::kFormats[kOut], C::kRound, true, C::kPath>(
                        ratios, random.skip(at.column)));
      }
    };
    const auto put_all = [&](float factor) WAVECAST_INLINE {
      const auto scale = scaling_by<C, Recipe>(alone(factor));
      row.for_each([&](Place<true> at) WAVECAST_INLINE { put(at, scale(view(at))); });
    };

    if constexpr (C::kScheme == Scheme::tensor && C::kMeasuresTensor) {
      put_all(recipe.factor(tensor_scale(row)));
    } else if constexpr (C::kScales != Scales::in_pass) {
      const auto scaling = read_given_scales(row, [&](const auto& few) WAVECAST_INLINE {
        return scaling_by<C, Recipe>(
            each([&](float scale) WAVECAST_INLINE { return recipe.factor(scale); }, few));
      });
      row.for_each([&](Place<true> at) WAVECAST_INLINE { put(at, scaling(at)(view(at))); });
    } else if constexpr (C::kScheme == Scheme::token) {
      const u32 greatest = row.template fold<GreatestCode>(
          [&](auto at) WAVECAST_INLINE { return each(key, view(at)); });
      if (row.leads()) row.template open<kScale>().set(0, recipe.code(greatest));
      put_all(recipe.fresh(greatest));
    } else {
      constexpr int kGroup = C::kGroup;
      const auto scales = open_scales<kScale>(row);
      row.template for_each_group<kGroup>(view, key, [&](const auto& keys) WAVECAST_INLINE {
        const auto codes =
            each([&](float k) WAVECAST_INLINE { return recipe.code(bits_of(k)); }, keys);
        const auto factors =
            each([&](float k) WAVECAST_INLINE { return recipe.fresh(bits_of(k)); }, keys);
        return [&, codes, factors](Place<true> at, const Floats& x) WAVECAST_INLINE {
          put(at, scaling_by<C, Recipe>(factors)(x));
          WAVECAST_UNROLL
          for (int lane = 0; lane < kLanes; lane += kGroup) {
            if ((kGroup <= kLanes || at.column % kGroup == 0) && lane < at.lanes) {
              scales.set(scale_column<C>(at.column + lane), codes.get(lane / kGroup));
            }
          }
        };
      });
    }
  }
};

// The Source of quantize alone. A scale grows with its amax, and positive floats are ordered as
// their bits are, so teams that share a scale each raise it to what their own elements ask for.
struct Quantize {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    using C = typename Row::C;
    constexpr bool kMeasures = C::kMeasuresTensor || C::kScales == Scales::measured;
    if constexpr (kMeasures) {
      if (row.args.phase == kClear) {
        if constexpr (!C::kMeasuresTensor) clear_blocks(row);
        return;
      }
    }
    const auto x = row.template read<kX>();
    if (!kMeasures || row.args.phase == kApply) {
      Sink::write(row, x);
    } else if constexpr (C::kMeasuresTensor) {
      measure_tensor(row, x);
    } else if constexpr (kMeasures) {
      measure_blocks(row, x);
    }
  }

 private:
  static WAVECAST_FN u32 key(float x) { return IgnoringNan::key(x); }

  static WAVECAST_FN void raise(u32* scale, u32 least) {
    update_atomically(scale, [&](u32 old) WAVECAST_INLINE { return greater(old, least); });
  }

  template <class Row, class View>
  static WAVECAST_FN void measure_tensor(Row& row, const View& x) {
    using C = typename Row::C;
    const u32 greatest = row.tile().template fold<GreatestCode>([&](auto at) WAVECAST_INLINE {
      return each([](float a) WAVECAST_INLINE { return key(a); }, x(at));
    });
    if (row.team.member != 0 || greatest <= IgnoringNan::kZero) return;
    u32* const scale = in_global_memory(row.args.measured_scale);
    if constexpr (C::kScheme == Scheme::nvfp4) {
      raise(scale, Nvfp4Recipe<C>::global_code(greatest));
    } else {
      raise(scale, Quantizer::recipe_of(row).code(greatest));
    }
  }

  // Calls use(scale, i) for run number i of those that start in the pack. No run spans two scales.
  template <int Run, class Row, class Use>
  static WAVECAST_FN void for_each_run(const Row& row, Place<true> at, Use use) {
    const auto scales = row.template open<kScale>();
    WAVECAST_UNROLL
    for (int lane = 0; lane < kLanes; lane += Run) {
      if (at.column % Run == 0 && lane < at.lanes) {
        use(scales.word_at(scale_column<typename Row::C>(at.column + lane)), lane / Run);
      }
    }
  }

  template <class Row>
  static WAVECAST_FN void clear_blocks(const Row& row) {
    row.for_each([&](Place<true> at) WAVECAST_INLINE {
      for_each_run<Row::C::kRun>(row, at,
                                 [](u32* scale, int /*i*/) WAVECAST_INLINE { *scale = 0; });
    });
  }

  template <class Row, class View>
  static WAVECAST_FN void measure_blocks(const Row& row, const View& x) {
    constexpr int kRun = Row::C::kRun;
    const auto recipe = Quantizer::recipe_of(row);
    const auto decide = [&](const auto& keys) WAVECAST_INLINE {
      return [&, keys](Place<true> at, const Floats& /*x*/) WAVECAST_INLINE {
        for_each_run<kRun>(row, at, [&](u32* scale, int i) WAVECAST_INLINE {
          raise(scale, recipe.code(keys.get(i)));
        });
      };
    };
    row.template for_each_group<kRun>(x, [](float a) WAVECAST_INLINE { return key(a); }, decide);
  }
};

}  // namespace wavecast::rowwise

#endif
