// The cast op. A target header comes first.
#ifndef WAVECAST_OPS_CAST_H
#define WAVECAST_OPS_CAST_H

#include "wavecast/convert_pack.h"
#include "wavecast/memory.h"
#include "wavecast/ops/cast_args.h"

namespace wavecast {

// InBits and OutBits are the elements' widths in memory. N is the number of lanes in a pack.
template <Dtype From, int InBits, Dtype To, int OutBits, Round R, bool Saturate, Path P, int N>
struct Cast {
  static constexpr int kUnit = unit_lanes(OutBits);

  static WAVECAST_FN RandomStream random_stream(const CastArgs& args) {
    if constexpr (R == Round::stochastic) {
      return RandomStream::start(args.seed.read(), args.offset.read());
    } else {
      return {};
    }
  }

  template <int Lanes>
  static WAVECAST_FN Pack<OutBits, Lanes> convert(const Pack<InBits, Lanes>& in,
                                                  RandomStream random) {
    return repack<OutBits>(
        convert_pack<From, To, R, Saturate, P>(repack<Traits<From>::kBits>(in), random));
  }

  template <class Team>
  static WAVECAST_FN void contiguous(const CastArgs& args, Team team) {
    const u8* const input = args.input;
    u8* const output = args.output;
    const u64 count = args.count;
    const u64 packs = count / N;
    const RandomStream random = random_stream(args);
    team.for_each([&](u64 item) WAVECAST_INLINE {
      if (item < packs) {
        const auto in = Pack<InBits, N>::load(input + item * (N * InBits / 8));
        convert(in, random.skip(item * N)).store(output + item * (N * OutBits / 8));
      } else {
        const u64 first = packs * N + (item - packs) * kUnit;
        const int lanes = lanes_left<kUnit>(count - first);
        const auto in = gather<InBits, kUnit, kElementAlignment>(
            input, lanes, [&](int i) WAVECAST_INLINE { return static_cast<i64>(first) + i; });
        scatter<kElementAlignment>(convert(in, random.skip(first)), output, first, 1, lanes);
      }
    });
  }

  template <class Team>
  static WAVECAST_FN void strided(const StridedCastArgs& args, Team team) {
    const RandomStream random = random_stream(args.common);
    team.for_each([&](u64 item) WAVECAST_INLINE {
      const bool by_units = args.item == Item::unit;
      const u64 run = args.items_per_run.divide(item);
      const u64 column = (item - run * args.items_per_run.value) * (by_units ? kUnit : N);
      const u64 first = run * args.run_length + column;
      const u64 left = args.run_length - column;
      const Offsets<2> at = args.map.locate(first);
      if (by_units) {
        strided_unit(args, first, at, lanes_left<kUnit>(left), random.skip(first));
      } else {
        strided_pack(args, at, lanes_left<N>(left), random.skip(first));
      }
    });
  }

 private:
  static constexpr Alignment kElementAlignment =
      kAlignedAccess ? Alignment::element : Alignment::byte;

  template <int Lanes>
  static WAVECAST_FN int lanes_left(u64 elements) {
    return Lanes == 1 ? 1 : static_cast<int>(lesser<u64>(elements, Lanes));
  }

  static WAVECAST_FN void strided_unit(const StridedCastArgs& args, u64 first, Offsets<2> at,
                                       int lanes, RandomStream random) {
    const auto in = gather<InBits, kUnit, Alignment::byte>(
        in_global_memory(args.common.input), lanes, [&](int i) WAVECAST_INLINE {
          return args.input_skip + (i == 0 ? at : args.map.locate(first + i)).of[0];
        });
    scatter<Alignment::byte>(convert(in, random), in_global_memory(args.common.output), at.of[1], 1,
                             lanes);
  }

  static WAVECAST_FN void strided_pack(const StridedCastArgs& args, Offsets<2> at, int lanes,
                                       RandomStream random) {
    const u8* const input = in_global_memory(args.common.input);
    u8* const output = in_global_memory(args.common.output);
    const Offsets<2> stride = args.map.axes[0].stride;
    const Pack<InBits, N> in =
        args.input_access == Access::packs && lanes == N
            ? Pack<InBits, N>::load(input + byte_offset<InBits>(at.of[0]))
            : gather<InBits, N, kElementAlignment>(input, lanes, [&](int i) WAVECAST_INLINE {
                return args.input_skip + at.of[0] + i * stride.of[0];
              });
    const Pack<OutBits, N> out = convert(in, random);
    if (args.output_access == Access::packs && lanes == N) {
      out.store(output + byte_offset<OutBits>(at.of[1]));
    } else {
      scatter<kElementAlignment>(out, output, at.of[1], stride.of[1], lanes);
    }
  }
};

}  // namespace wavecast

#endif
