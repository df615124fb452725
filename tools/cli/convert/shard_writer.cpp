#include "tools/cli/convert/shard_writer.h"

#include <atomic>
#include <thread>

#include "base/error.h"
#include "runtime/rows/quantization.h"

namespace wavecast::cli::convert {
namespace {

constexpr int64_t kPieceElements = 1 << 22;
constexpr uint64_t kMebibyte = 1 << 20;

// Writes adjacent bytes of a file. A write that is large and aligned gets large pages in Linux's
// page cache, and takes two thirds of the time.
class BufferedWriter {
 public:
  BufferedWriter(const OutputFile& file, uint64_t offset) : file_(&file), offset_(offset) {}

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t count =
          std::min(bytes.size(), kAlignment - (offset_ + buffer_.size()) % kAlignment);
      buffer_.append(bytes.substr(0, count));
      bytes.remove_prefix(count);
      if ((offset_ + buffer_.size()) % kAlignment == 0) flush();
    }
  }

  void flush() {
    file_->write_at(std::exchange(offset_, offset_ + buffer_.size()), buffer_);
    buffer_.clear();
  }

 private:
  static constexpr size_t kAlignment = 128 << 10;
  const OutputFile* file_;
  uint64_t offset_;
  std::string buffer_;
};

// The offset in an output of what row `row` of matrix `index` turns into.
uint64_t offset_of_row(const Step& step, const Encoding& encoding, size_t output, size_t index,
                       int64_t row) {
  const StoredTensor& tensor = step.outputs[output];
  const int64_t rows = step.weight.matrices[0].rows;
  if (output == kElements) {
    return (index * rows + row) * (tensor.byte_count() / step.weight.matrices.size() / rows);
  }
  const int64_t rows_per_entry = output == kScales
                                     ? encoding.format.block.rows
                                     : 32 / runtime::format_of(encoding.format.element).bits;
  return row / rows_per_entry * (tensor.byte_count() / tensor.shape[0]);
}

// NVFP4's global scale for weights with this amax, as compressed-tensors stores it.
float global_divisor_for(float amax, const Encoding& encoding, bool is_from_mxfp4) {
  using runtime::rows::ScaleSearch;
  if (amax == 0 || !std::isfinite(amax)) return 1;
  const ScaleSearch search =
      encoding.search == "none" && !is_from_mxfp4 ? ScaleSearch::none : ScaleSearch::full;
  const float divisor = std::min(6 * static_cast<float>(nvfp4_top_scale(search)) / amax, 0x1p120F);
  // Under a power of two, MXFP4's scales stay powers of two.
  return is_from_mxfp4 ? std::ldexp(1.0F, std::ilogb(divisor)) : divisor;
}

}  // namespace

ShardWriter::ShardWriter(verify::DeviceRef device, const Plan& plan, int threads,
                         uint64_t total_bytes)
    : plan_(plan), progress_("converting, in MiB", std::max<uint64_t>(total_bytes / kMebibyte, 1)) {
  for (int i = 0; i < threads; ++i) workers_.emplace_back(device, plan.encoding);
}

// Transposing reads a few cache lines from each stored row, and a block of the source is
// dequantised from its top, so both want tall chunks.
int64_t ShardWriter::rows_holding(int64_t elements, const Matrix& matrix) const {
  const bool wants_tall = matrix.is_transposed || matrix.source->block.rows > 1;
  const int64_t multiple = wants_tall ? 128 : RowEncoder::row_multiple(plan_.encoding);
  return std::max<int64_t>(elements / matrix.columns / multiple, 1) * multiple;
}

void ShardWriter::add_pieces(const Step& step, std::vector<Piece>& pieces) const {
  const auto cut = [&](size_t index, int64_t length, int64_t size) {
    for (int64_t first = 0; first < length; first += size) {
      pieces.push_back({&step, index, first, std::min(size, length - first)});
    }
  };
  if (!step.computes_values()) {
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      cut(i, std::ssize(step.outputs[i].bytes), kPieceElements);
    }
    return;
  }
  for (size_t i = 0; i < step.weight.matrices.size(); ++i) {
    const Matrix& matrix = step.weight.matrices[i];
    cut(i, matrix.rows, matrix.is_transposed ? matrix.rows : rows_holding(kPieceElements, matrix));
  }
}

void ShardWriter::for_each_piece(std::span<const Piece> pieces,
                                 const std::function<void(Worker&, size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  const auto take_pieces = [&](Worker& worker) {
    for (size_t i = 0; (i = next++) < pieces.size();) {
      const Weight& weight = pieces[i].step->weight;
      try {
        work(worker, i);
        weight.source->file->mapping().release();
      } catch (...) {
        next = pieces.size();
        const std::scoped_lock lock(mutex_);
        if (!failure) failure = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (auto worker = std::next(workers_.begin()); worker != workers_.end(); ++worker) {
      threads.emplace_back(take_pieces, std::ref(*worker));
    }
    take_pieces(workers_.front());
  }
  if (failure) std::rethrow_exception(failure);
}

void ShardWriter::for_each_chunk(Worker& worker, const Piece& piece,
                                 const std::function<void(const FloatRows&)>& use) const {
  const Matrix& matrix = piece.step->weight.matrices[piece.index];
  const int64_t size = rows_holding(worker.encoder.chunk_elements(), matrix);
  for (int64_t done = 0; done < piece.count; done += size) {
    use(worker.reader.read(matrix, piece.first + done, std::min(size, piece.count - done)));
  }
}

// Layers that are fused share a global scale, so this also reads those in other shards.
void ShardWriter::find_global_divisors(const Shard& shard) {
  std::set<const std::vector<Step*>*> groups;
  for (const Step& step : shard.steps) {
    if (step.action == Action::quantize && !global_divisors_.contains(&step)) {
      groups.insert(&plan_.fused.at(fused_name(layer_name(step.weight.name))));
    }
  }
  std::vector<Piece> pieces;
  for (const std::vector<Step*>* group : groups) {
    for (const Step* step : *group) add_pieces(*step, pieces);
  }
  std::map<const Step*, float> amaxes;
  for_each_piece(pieces, [&](Worker& worker, size_t i) {
    float amax = 0;
    for_each_chunk(worker, pieces[i], [&](const FloatRows& rows) {
      amax = std::max(amax, worker.encoder.amax(rows));
    });
    const std::scoped_lock lock(mutex_);
    amaxes[pieces[i].step] = std::max(amaxes[pieces[i].step], amax);
  });
  for (const std::vector<Step*>* group : groups) {
    float amax = 0;
    for (const Step* step : *group) amax = std::max(amax, amaxes[step]);
    const bool is_from_mxfp4 = std::ranges::any_of(
        *group, [](const Step* step) { return is_mxfp4(*step->weight.source); });
    for (const Step* step : *group) {
      global_divisors_[step] = global_divisor_for(amax, plan_.encoding, is_from_mxfp4);
    }
  }
}

void ShardWriter::write_bytes(Worker& worker, const Piece& piece, const Shard& shard,
                              const OutputFile& file) {
  const StoredTensor& output = piece.step->outputs[piece.index];
  std::string_view bytes = output.bytes.substr(piece.first, piece.count);
  if (piece.step->action == Action::to_fnuz) {
    const Dtype format = output.dtype.value_or(Dtype{});
    bytes = worker.encoder.to_fnuz(bytes, format == Dtype::e4m3fnuz ? Dtype::e4m3fn : format);
  }
  file.write_at(shard.layout.offsets.at(output.name) + piece.first, bytes);
  count_written(bytes.size());
}

ErrorSums ShardWriter::write_rows(Worker& worker, const Piece& piece, const Shard& shard,
                                  const OutputFile& file) {
  const Step& step = *piece.step;
  const auto found = global_divisors_.find(&step);
  const float divisor = found == global_divisors_.end() ? 1 : found->second;
  const auto start_of = [&](size_t output) {
    return shard.layout.offsets.at(step.outputs[output].name);
  };
  std::vector<BufferedWriter> writers;
  ErrorSums error;
  uint64_t written = 0;
  for_each_chunk(worker, piece, [&](const FloatRows& rows) {
    EncodedRows encoded;
    try {
      encoded = step.action == Action::cast
                    ? worker.encoder.cast(rows, step.outputs[0].dtype.value_or(Dtype{}))
                    : worker.encoder.quantize(rows, *step.weight.source, divisor);
    } catch (const ValueError& bad) {
      fail(WAVECAST_IO_ERROR, "tensor '{}' {}; --ignore leaves a tensor as it is", step.weight.name,
           bad.what());
    }
    error += encoded.error;
    for (size_t i = 0; i < encoded.outputs.size(); ++i) {
      if (i == writers.size()) {
        writers.emplace_back(
            file, start_of(i) + offset_of_row(step, plan_.encoding, i, piece.index, piece.first));
      }
      writers[i].append(encoded.outputs[i]);
      written += encoded.outputs[i].size();
    }
  });
  for (BufferedWriter& writer : writers) writer.flush();
  if (piece.first == 0 && step.action == Action::quantize) {
    if (plan_.encoding.has_global_scale()) {
      file.write_at(start_of(kGlobalScale),
                    {reinterpret_cast<const char*>(&divisor), sizeof(divisor)});
    }
    if (plan_.encoding.packs_words()) {
      file.write_at(start_of(step.outputs.size() - 1), step.outputs.back().bytes);
    }
  }
  count_written(written);
  return error;
}

void ShardWriter::count_written(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const uint64_t before = std::exchange(written_, written_ + bytes);
  if (written_ / kMebibyte > before / kMebibyte) progress_.update(written_ / kMebibyte);
}

std::vector<ErrorSums> ShardWriter::write(const Shard& shard, const std::filesystem::path& path) {
  if (plan_.encoding.has_global_scale()) find_global_divisors(shard);
  std::vector<Piece> pieces;
  for (const Step& step : shard.steps) add_pieces(step, pieces);
  OutputFile file(path, OutputFile::Links::replaced);
  file.reserve(shard.layout.size);
  file.write(shard.layout.header);
  std::vector<ErrorSums> of_pieces(pieces.size());
  for_each_piece(pieces, [&](Worker& worker, size_t i) {
    if (pieces[i].step->computes_values()) {
      of_pieces[i] = write_rows(worker, pieces[i], shard, file);
    } else {
      write_bytes(worker, pieces[i], shard, file);
    }
    file.start_flushing();
  });
  file.commit();
  std::vector<ErrorSums> of_steps(shard.steps.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    of_steps[pieces[i].step - shard.steps.data()] += of_pieces[i];
  }
  return of_steps;
}

}  // namespace wavecast::cli::convert
