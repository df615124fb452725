// The loops of every elementwise op. A target header comes first.
#ifndef WAVECAST_OPS_ELEMENTWISE_H
#define WAVECAST_OPS_ELEMENTWISE_H

#include "wavecast/convert_pack.h"
#include "wavecast/memory.h"
#include "wavecast/ops/elementwise_args.h"

namespace wavecast {

// A tensor: its place in the arguments, and the width of its elements in registers and in memory.
template <int Slot, int CodeBits, int Bits>
struct Operand {
  static constexpr int kSlot = Slot;
  static constexpr int kCodeBits = CodeBits;
  static constexpr int kBits = Bits;
};

// Body has kIsStochastic, kScalars, and `run(scalars, random, packs...)`, which gives the result's
// pack. N is the number of lanes in a pack.
template <class Body, int N, class Output, class... Inputs>
struct Elementwise {
  static constexpr int kSlots = Output::kSlot;
  static constexpr int kOutBits = Output::kBits;
  static constexpr int kUnit = unit_lanes(kOutBits);

  template <class Team>
  static WAVECAST_FN void contiguous(const ContiguousArgs<kSlots>& given, Team team) {
    const ContiguousArgs<kSlots> args = given;
    const u64 packs = args.count / N;
    const Constants constants(args);
    team.for_each([&](u64 item) WAVECAST_INLINE {
      if (item < packs) {
        const auto out = constants.apply(
            item * N, Pack<Inputs::kBits, N>::load(args.inputs[Inputs::kSlot] +
                                                   item * (N * Inputs::kBits / 8))...);
        u8* const address = args.output + item * (N * kOutBits / 8);
        if constexpr (kStreamedBytes > 0) {
          if (args.count >= kStreamedBytes * 8 / kOutBits) return out.stream(address);
        }
        out.store(address);
      } else {
        const u64 first = packs * N + (item - packs) * kUnit;
        const int lanes = lanes_left<kUnit>(args.count - first);
        const auto offset = [&](int i) WAVECAST_INLINE { return static_cast<i64>(first) + i; };
        const auto out = constants.apply(first, gather<Inputs::kBits, kUnit, kElementAlignment>(
                                                    args.inputs[Inputs::kSlot], lanes, offset)...);
        scatter<kElementAlignment>(out, args.output, first, 1, lanes);
      }
    });
  }

  template <class Team>
  static WAVECAST_FN void strided(const StridedArgs<kSlots>& args, Team team) {
    const Constants constants(args.common);
    u8* const output = in_global_memory(args.common.output);
    team.for_each([&](u64 item) WAVECAST_INLINE {
      const bool by_units = args.item == Item::unit;
      const u64 run = args.items_per_run.divide(item);
      const u64 column = (item - run * args.items_per_run.value) * (by_units ? kUnit : N);
      const u64 first = run * args.run_length + column;
      const Offsets<kSlots + 1> at = args.map.locate(first);
      if (by_units) {
        const int lanes = lanes_left<kUnit>(args.run_length - column);
        scatter<Alignment::byte>(
            constants.apply(first, load_unit<Inputs>(args, first, at, lanes)...), output,
            at.of[kSlots], 1, lanes);
        return;
      }
      const int lanes = lanes_left<N>(args.run_length - column);
      const auto out = constants.apply(first, load_pack<Inputs>(args, at, lanes)...);
      if (args.access[kSlots] == Access::packs && lanes == N) {
        out.store(output + byte_offset<kOutBits>(at.of[kSlots]));
      } else {
        scatter<kElementAlignment>(out, output, at.of[kSlots], args.map.axes[0].stride.of[kSlots],
                                   lanes);
      }
    });
  }

 private:
  static constexpr Alignment kElementAlignment =
      kAlignedAccess ? Alignment::element : Alignment::byte;

  // What is the same for all elements.
  struct Constants {
    RandomStream random{};
    float scalars[kSlots] = {};

    WAVECAST_FN explicit Constants(const ContiguousArgs<kSlots>& args) {
      if constexpr (Body::kIsStochastic) {
        random = RandomStream::start(args.seed.read(), args.offset.read());
      }
      WAVECAST_UNROLL
      for (int i = 0; i < Body::kScalars; ++i) {
        const ScalarArg scalar = args.scalars[i];
        scalars[i] = scalar.pointer != nullptr ? *in_global_memory(scalar.pointer) : scalar.value;
      }
    }

    // `first` is the logical index of lane 0.
    template <class... Packs>
    [[nodiscard]] WAVECAST_FN auto apply(u64 first, const Packs&... in) const {
      return repack<kOutBits>(
          Body::run(scalars, random.skip(first), repack<Inputs::kCodeBits>(in)...));
    }
  };

  template <int Lanes>
  static WAVECAST_FN int lanes_left(u64 elements) {
    return Lanes == 1 ? 1 : static_cast<int>(lesser<u64>(elements, Lanes));
  }

  template <class In>
  static WAVECAST_FN Pack<In::kBits, kUnit> load_unit(const StridedArgs<kSlots>& args, u64 first,
                                                      const Offsets<kSlots + 1>& at, int lanes) {
    return gather<In::kBits, kUnit, Alignment::byte>(
        in_global_memory(args.common.inputs[In::kSlot]), lanes, [&](int i) WAVECAST_INLINE {
          return args.skip[In::kSlot] +
                 (i == 0 ? at.of[In::kSlot] : args.map.locate(first + i).of[In::kSlot]);
        });
  }

  template <class In>
  static WAVECAST_FN Pack<In::kBits, N> load_pack(const StridedArgs<kSlots>& args,
                                                  const Offsets<kSlots + 1>& at, int lanes) {
    const u8* const input = in_global_memory(args.common.inputs[In::kSlot]);
    const i64 first = args.skip[In::kSlot] + at.of[In::kSlot];
    const Access access = args.access[In::kSlot];
    if (access == Access::packs && lanes == N) {
      return Pack<In::kBits, N>::load(input + byte_offset<In::kBits>(first));
    }
    if (sizeof...(Inputs) > 1 && access == Access::repeated) {
      return repeat<In::kBits, N>(load_element<In::kBits, kElementAlignment>(input, first));
    }
    const i64 stride = args.map.axes[0].stride.of[In::kSlot];
    return gather<In::kBits, N, kElementAlignment>(
        input, lanes, [&](int i) WAVECAST_INLINE { return first + i * stride; });
  }
};

}  // namespace wavecast

#endif
