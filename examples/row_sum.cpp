// Compiles row_sum.cu for two formats and runs it on the CPU. Pass the path of row_sum.cu.
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

#include "wavecast/number.hpp"
#include "wavecast/wavecast.hpp"

namespace {

template <class T>
void print_sums(const wavecast::Context& context, const std::string& text,
                const std::string& format) {
  const wavecast::Function row_sum = context.compile({.text = text,
                                                      .file_name = "row_sum.cu",
                                                      .entry = "row_sum<T>",
                                                      .parameters = "T=" + format});

  constexpr int kRows = 2;
  constexpr int kColumns = 100;
  std::vector<T> matrix(kColumns, 0.5);
  matrix.resize(kRows * kColumns, 3);
  std::vector<T> sums(kRows);
  row_sum.launch({.blocks = kRows, .threads = row_sum.info().warp_size}, matrix.data(), sums.data(),
                 kColumns);
  std::cout << format << ": " << sums[0] << ' ' << sums[1] << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  std::ostringstream text;
  if (argc != 2 || !(text << std::ifstream(argv[1]).rdbuf())) {
    std::cerr << "usage: row_sum-cpp examples/row_sum.cu\n";
    return 2;
  }
  try {
    const wavecast::Context context;
    print_sums<wavecast::bf16>(context, text.str(), "bf16");
    print_sums<wavecast::e4m3fn>(context, text.str(), "e4m3fn");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
