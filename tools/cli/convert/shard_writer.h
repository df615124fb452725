#pragma once

#include <list>
#include <mutex>

#include "tools/cli/convert/matrix_reader.h"
#include "tools/cli/convert/row_encoder.h"
#include "tools/cli/output_file.h"
#include "tools/cli/progress.h"

namespace wavecast::cli::convert {

// Writes the shards of a plan, one at a time. Threads take pieces of a few million elements, and
// work through a piece in chunks that stay in the cache.
class ShardWriter {
 public:
  // `total_bytes` is the size of all the shards that will be written, for the progress bar.
  ShardWriter(verify::DeviceRef device, const Plan& plan, int threads, uint64_t total_bytes);

  // Returns the error of each step. The file appears only once it is whole.
  std::vector<ErrorSums> write(const Shard& shard, const std::filesystem::path& path);

 private:
  struct Worker {
    Worker(verify::DeviceRef device, const Encoding& encoding)
        : reader(device), encoder(device, encoding) {}
    MatrixReader reader;
    RowEncoder encoder;
  };

  // Rows of one of a step's matrices or, if the step computes no values, bytes of one of its
  // outputs.
  struct Piece {
    const Step* step;
    size_t index;
    int64_t first;
    int64_t count;
  };

  [[nodiscard]] int64_t rows_holding(int64_t elements, const Matrix& matrix) const;
  void add_pieces(const Step& step, std::vector<Piece>& pieces) const;
  void for_each_piece(std::span<const Piece> pieces,
                      const std::function<void(Worker&, size_t)>& work);
  void for_each_chunk(Worker& worker, const Piece& piece,
                      const std::function<void(const FloatRows&)>& use) const;
  void find_global_divisors(const Shard& shard);
  void write_bytes(Worker& worker, const Piece& piece, const Shard& shard, const OutputFile& file);
  ErrorSums write_rows(Worker& worker, const Piece& piece, const Shard& shard,
                       const OutputFile& file);
  void count_written(uint64_t bytes);

  const Plan& plan_;

  std::list<Worker> workers_;
  std::map<const Step*, float> global_divisors_;
  std::mutex mutex_;  // for the rest
  Progress progress_;
  uint64_t written_ = 0;
};

}  // namespace wavecast::cli::convert
