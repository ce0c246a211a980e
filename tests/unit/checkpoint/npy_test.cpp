// tests/e2e/test_npy.py checks every type, order and version against numpy.
#include "controller/checkpoint/npy.h"

#include "tests/unit/checkpoint/scratch_files.h"

namespace wiremul {
namespace {

std::string npy_file(const std::string& dictionary, const std::string& data) {
  return "\x93NUMPY" + raw<uint16_t>(1) + raw<uint16_t>(dictionary.size()) + dictionary + data;
}

std::string int16_file(const std::string& shape, const std::string& data) {
  return npy_file("{'descr': '<i2', 'fortran_order': True, 'shape': " + shape + "}\n", data);
}

std::string npy_refusal(const std::string& file) {
  return refusal([&] { return NpyReader(std::as_bytes(std::span(file)), "a.npy"); });
}

using Npy = ScratchFiles;

TEST_F(Npy, ReadsAnyRunOfAFortranArrayInCOrder) {
  std::string data;
  for (int i = 0; i < 2 * 3 * 4; ++i) data += raw<int16_t>(i % 2 * 12 + i / 2 % 3 * 4 + i / 6);
  const NpyReader array(put("a.npy", int16_file("(2L, 3L, 4L)", data)));
  for (int64_t first = 0; first <= 24; ++first) {
    for (int64_t count = 0; first + count <= 24; ++count) {
      std::vector<int64_t> run(count);
      array.read(first, run);
      for (int64_t i = 0; i < count; ++i) ASSERT_EQ(run[i], first + i);
    }
  }
  std::vector<int64_t> beyond(2);
  EXPECT_THROW(array.read(23, beyond), std::out_of_range);
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string file = int16_file("(2,)", "abcd");
  EXPECT_EQ(npy_refusal(file), "accepted");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_THAT(npy_refusal(file.substr(0, size)), HasSubstr("a.npy"));
}

TEST_F(Npy, RefusesShapesThatDoNotMatchTheData) {
  EXPECT_THAT(npy_refusal(int16_file("(3,)", "abcd")), HasSubstr("truncated"));
  EXPECT_THAT(npy_refusal(int16_file("(1,)", "abcd")), HasSubstr("too long"));
  EXPECT_THAT(npy_refusal(int16_file("(9223372036854775810,)", "abcd")), HasSubstr("overflows"));
  EXPECT_THAT(npy_refusal(int16_file("(0, 4294967296, 4294967296)", "")), HasSubstr("overflows"));
  EXPECT_THAT(npy_refusal(int16_file("(-2,)", "abcd")), HasSubstr("header cannot be read"));
}

TEST_F(Npy, RefusesMissingAndRepeatedKeys) {
  EXPECT_THAT(npy_refusal(npy_file("{'descr': '<i2', 'shape': ()}", "ab")), HasSubstr("lacks"));
  EXPECT_THAT(npy_refusal(npy_file("{'shape': (), 'shape': ()}", "ab")), HasSubstr("twice"));
}

TEST_F(Npy, AnUnfinishedWriteLeavesTheOldFile) {
  const auto path = put("a.npy", "old");
  {
    NpyWriter<float> writer(path, {2});
    writer.write(std::vector<float>{1});
    EXPECT_THROW(writer.write(std::vector<float>{2, 3}), std::logic_error);
    EXPECT_THROW(writer.commit(), std::logic_error);
  }
  EXPECT_EQ(read_file(path, 100), "old");
}

TEST_F(Npy, WritesFloat32ThatReadsBack) {
  NpyWriter<float> writer(folder_ / "a.npy", {2, 1});
  writer.write(std::vector<float>{1.5});
  writer.write(std::vector<float>{-2});
  writer.commit();
  const NpyReader array(folder_ / "a.npy");
  std::vector<double> values(2);
  array.read(0, values);
  EXPECT_THAT(array.shape(), ElementsAre(2, 1));
  EXPECT_THAT(values, ElementsAre(1.5, -2));
}

}  // namespace
}  // namespace wiremul
