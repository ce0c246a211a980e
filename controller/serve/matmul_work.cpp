#include "controller/serve/matmul_work.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "controller/calculator/matmul.h"
#include "controller/checkpoint/json_file.h"
#include "controller/serve/fields.h"

namespace wiremul {
namespace {

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

// As int64 if every number is written as an integer, and otherwise as float64.
std::string npy_from_field(RequestFields& fields, const std::string& name) {
  const nlohmann::json& value = fields.require(name);
  const auto refuse = [&] {
    fields.refuse(name, "must be a list of numbers, or a list of such lists of one length");
  };
  if (!value.is_array()) refuse();
  std::vector<uint64_t> shape{value.size()};
  const bool matrix = !value.empty() && value.front().is_array();
  if (matrix) shape.push_back(value.front().size());

  std::vector<const nlohmann::json*> numbers;
  for (const nlohmann::json& row : value) {
    if (matrix ? !row.is_array() || row.size() != shape.back() : !row.is_number()) refuse();
    for (const nlohmann::json& number : row) {  // A lone number iterates as a list of one.
      if (!number.is_number()) refuse();
      // The parser turns an integer that is too large into a float.
      if (number.is_number_float() ? std::abs(number.get<double>()) >= 0x1p63
                                   : number.is_number_unsigned() && number.get<uint64_t>() > INT64_MAX) {
        fields.refuse(name, "has a number beyond the range of int64; send such floats as .npy");
      }
      numbers.push_back(&number);
    }
  }

  const bool integers = std::ranges::all_of(numbers, &nlohmann::json::is_number_integer);
  std::string npy = format_npy_header(integers ? 'i' : 'f', 8, shape);
  for (const nlohmann::json* number : numbers) {
    using Bytes = std::array<char, 8>;
    const Bytes bytes =
        integers ? std::bit_cast<Bytes>(number->get<int64_t>()) : std::bit_cast<Bytes>(number->get<double>());
    npy.append(bytes.data(), bytes.size());
  }
  return npy;
}

std::string npy_pair_from_json(std::string_view body) {
  const nlohmann::json document = parse_json(body, "the request", body.size());
  RequestFields fields(document);
  std::string pair = npy_from_field(fields, "w");
  pair += npy_from_field(fields, "x");
  fields.finish();
  return pair;
}

template <class T>
nlohmann::json nested_lists(const NpyReader& array) {
  std::vector<T> elements(array.size());
  array.read(0, std::span(elements));
  if (array.shape().empty()) return elements.front();
  if (array.shape().size() == 1) return elements;
  nlohmann::json rows = nlohmann::json::array();
  const size_t columns = array.shape().back();
  for (size_t row = 0; row < array.shape().front(); ++row)
    rows.push_back(std::span(elements).subspan(row * columns, columns));
  return rows;
}

std::string result_json(const MatmulResult& result) {
  const NpyReader y(result.npy, "the result");
  return json_text({{"y", y.is_integer() ? nested_lists<int64_t>(y) : nested_lists<double>(y)},
                    {"shape", result.shape},
                    {"dtype", y.is_integer() ? "int64" : "float64"},
                    {"error_bound", result.error_bound}});
}

// Two short vectors have a huge outer product, so the body's limit alone bounds nothing.
void check_result_size(const NpyReader& w, const NpyReader& x, size_t most_bytes) {
  const auto length = [](const NpyReader& array, size_t axis) {
    return array.shape().size() == 2 ? std::max(static_cast<double>(array.shape()[axis]), 1.0) : 1.0;
  };
  if (length(w, 0) * length(x, 1) * sizeof(int64_t) > static_cast<double>(most_bytes)) {
    throw ApiError(413, "result_too_large",
                   fmt::format("the result would be over the limit of {} MiB; split the product, or raise "
                               "serve.max_body_mb",
                               most_bytes >> 20));
  }
}

}  // namespace

Work matmul_work(std::string_view body, JobRunner& runner, const Precision& precision,
                 size_t most_result_bytes) {
  const bool binary = body.starts_with(kNpyMagic);
  const std::string converted = binary ? "" : npy_pair_from_json(body);
  const std::span both = bytes_of(binary ? body : converted);
  const size_t split = first_npy_length(both, "W");
  if (split == both.size()) throw InputError("the body ends after W; send X's .npy file right after it");
  const NpyReader w(both.first(split), "W");
  const NpyReader x(both.subspan(split), "X");
  check_result_size(w, x, most_result_bytes);
  const std::shared_ptr<const Matmul> matmul = Matmul::prepare(w, x, precision);

  return {.content_type = binary ? "application/octet-stream" : kJsonType,
          .run = [matmul, binary, &runner](const Emit& emit) {
            const MatmulResult result = matmul->run(runner);
            if (!binary) return emit(result_json(result));
            emit({reinterpret_cast<const char*>(result.npy.data()), result.npy.size()});
          }};
}

}  // namespace wiremul
