#include "controller/calculator/split_norms.h"

#include <algorithm>

#include "controller/calculator/kernels.h"

namespace wiremul {
namespace {

Matrix cut_columns(Matrix matrix, ColumnRange range) {
  const BlockShape block = block_shape(matrix.type);
  const uint64_t offset = matrix.order == Order::row_major
                              ? uint64_t{range.begin} / block.elements * block.bytes
                              : range.begin * matrix.line_bytes;
  matrix.data += offset;
  if (matrix.scales) matrix.scales += offset / block.bytes;
  matrix.columns = range.end - range.begin;
  return matrix;
}

// Every rank's values, one for each of its columns, joined.
std::vector<float> join_shares(Team& team, const Matrix& matrix, std::vector<float> own) {
  Ranks& ranks = team.ranks();
  const size_t widest = columns_in(matrix, team.share_of(0)).end;
  own.resize(widest);
  std::vector<float> padded(widest * ranks.size());
  ranks.gather_bytes(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(padded)));
  std::vector<float> joined(matrix.columns);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const auto [begin, end] = columns_in(matrix, team.share_of(rank));
    std::copy_n(padded.data() + rank * widest, end - begin, joined.data() + begin);
  }
  return joined;
}

}  // namespace

ColumnNorms take_split_norms(Team& team, const Matrix& matrix, bool centred) {
  // A column's norms depend on no other column.
  const Matrix share = cut_columns(matrix, columns_in(matrix, team.share()));
  ColumnNorms norms = share.columns == 0 ? ColumnNorms{} : take_column_norms(share, centred);
  if (centred) norms.centre = join_shares(team, matrix, std::move(norms.centre));
  norms.mean = join_shares(team, matrix, std::move(norms.mean));
  norms.largest = join_shares(team, matrix, std::move(norms.largest));
  return norms;
}

}  // namespace wiremul
