// What runs between the matrix products when a language model decodes one token: add the residual,
// normalise and quantise; a gated activation; softmax. Plain loops stand in for the products.
#include <cstdio>
#include <vector>

#include "wavecast/number.hpp"
#include "wavecast/wavecast.hpp"

namespace {

using wavecast::bf16;
using wavecast::e4m3fn;
using wavecast::Tensor;

constexpr int kHidden = 64;
constexpr int kInner = 96;
constexpr int kVocabulary = 8;

// A made-up weight, from -5/16 to 5/16.
float weight_at(int row, int column) {
  return static_cast<float>((row * 7 + column * (row + 3)) % 11 - 5) / 16;
}

template <class T>
std::vector<bf16> project(const std::vector<T>& x, float scale, int rows) {
  std::vector<bf16> y(rows);
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
    for (int column = 0; const T value : x) {
      sum += weight_at(row, column++) * static_cast<float>(value);
    }
    y[row] = bf16(sum * scale);
  }
  return y;
}

template <class T>
Tensor row_of(const std::vector<T>& values, wavecast_format format = WAVECAST_BF16) {
  return {values.data(), format, {1, static_cast<int64_t>(values.size())}};
}

void decode() {
  // At start-up. For a GPU, pass its device here and in each Tensor, and a stream to each launch.
  const wavecast::Context context;
  const wavecast::Kernel norm =
      context.prepare("rmsnorm from=bf16 residual=true scheme=token to=e4m3fn");
  const wavecast::Kernel activate = context.prepare("silu_mul from=bf16");
  const wavecast::Kernel softmax = context.prepare("softmax from=bf16 to=f32");

  std::vector<bf16> x(kHidden);
  for (int i = 0; i < kHidden; ++i) x[i] = bf16(weight_at(1, i));
  std::vector<bf16> residual(kHidden, bf16(0.125F));
  const std::vector<bf16> gain(kHidden, bf16(0.5F));

  // For each token. These launches compile nothing and allocate nothing.
  std::vector<e4m3fn> normed(kHidden);
  std::vector<float> scale(1);
  norm.launch({row_of(x), row_of(gain), row_of(residual)},
              {row_of(normed, WAVECAST_E4M3FN), row_of(scale, WAVECAST_F32), row_of(residual)});

  const std::vector<bf16> gate_and_up = project(normed, scale[0], 2 * kInner);
  std::vector<bf16> activated(kInner);
  activate.launch({row_of(gate_and_up)}, {row_of(activated)});

  const std::vector<bf16> logits = project(activated, 0.125F, kVocabulary);
  std::vector<float> probabilities(kVocabulary);
  softmax.launch({row_of(logits)}, {row_of(probabilities, WAVECAST_F32)});
  for (const float probability : probabilities) std::printf("%.5g\n", probability);
}

}  // namespace

int main() {
  try {
    decode();
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
