// CPU kernels keep a tile's buffers on the stack. These run the kernels with the largest frames on
// a thread with the stack size that docs/api.md asks for.
#include <pthread.h>

#include <future>
#include <limits>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

class CpuStack : public testing::Test {
 protected:
  static constexpr int64_t kWidth = 16384;

  // A row of kWidth elements that alternates between two values.
  template <class T>
  static std::vector<T> alternating(T even, T odd) {
    std::vector<T> row(kWidth, even);
    for (size_t i = 1; i < row.size(); i += 2) row[i] = odd;
    return row;
  }

  // The kernel is compiled and loaded on the small stack too.
  static void launch_on_documented_stack(const std::string& spec,
                                         std::initializer_list<wavecast_tensor> inputs,
                                         std::initializer_list<wavecast_tensor> outputs) {
    constexpr size_t kStackBytes = size_t{256} << 10;
    // A large frame would step over the default guard of one page.
    constexpr size_t kGuardBytes = size_t{1} << 20;
    wavecast_context_options options{};
    options.cpu_threads = 1;
    const Context context(options);
    std::packaged_task<void()> task([&] { context.prepare_lazy(spec).launch(inputs, outputs); });
    std::future<void> done = task.get_future();
    const auto start = [](void* argument) -> void* {
      (*static_cast<std::packaged_task<void()>*>(argument))();
      return nullptr;
    };

    pthread_attr_t attributes;
    ASSERT_EQ(pthread_attr_init(&attributes), 0);
    ASSERT_EQ(pthread_attr_setstacksize(&attributes, kStackBytes), 0);
    ASSERT_EQ(pthread_attr_setguardsize(&attributes, kGuardBytes), 0);
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &task), 0);
    pthread_attr_destroy(&attributes);
    ASSERT_EQ(pthread_join(thread, nullptr), 0);
    done.get();
  }
};

TEST_F(CpuStack, SoftmaxOfAFullTileFitsTheDocumentedStack) {
  const std::vector<float> x = alternating(3.0F, -std::numeric_limits<float>::infinity());
  std::vector<float> y(kWidth, -1);
  launch_on_documented_stack("softmax from=f32", {Tensor(x.data(), WAVECAST_F32, {1, kWidth})},
                             {Tensor(y.data(), WAVECAST_F32, {1, kWidth})});
  EXPECT_EQ(y, alternating(2.0F / kWidth, 0.0F));
}

// The largest frame of any op: three sums, and a buffered row of f64.
TEST_F(CpuStack, QuantisedLayernormOfF64FitsTheDocumentedStack) {
  // The mean is 3 and the deviation 2, so the results are 1 and -1, which scale to 448 and -448.
  const std::vector<double> x = alternating(5.0, 1.0);
  std::vector<uint8_t> codes(kWidth);
  float scale = 0;
  launch_on_documented_stack(
      "layernorm from=f64 weight=none bias=none eps=0 scheme=token to=e4m3fn",
      {Tensor(x.data(), WAVECAST_F64, {1, kWidth})},
      {Tensor(codes.data(), WAVECAST_E4M3FN, {1, kWidth}), Tensor(&scale, WAVECAST_F32, {1, 1})});
  EXPECT_EQ(codes, alternating<uint8_t>(0x7E, 0xFE));
  EXPECT_EQ(scale, 1.0F / 448);
}

}  // namespace
}  // namespace wavecast::test
