module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hipfft/hipfft.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.request;

namespace morpho::hipfft {
namespace {

// By rocfft_precision.
constexpr int kRealTypes[] = {HIP_R_32F, HIP_R_64F, HIP_R_16F};
constexpr int kComplexTypes[] = {HIP_C_32F, HIP_C_64F, HIP_C_16F};

// The slowest entry of `embed` addresses nothing, and programs often leave it
// 0.
template <typename Integer>
hipfftResult Embed(const Embedding<Integer>& embedding, int rank,
                   rocfft::Array& array) {
  if (embedding.embed[0] < 0) return HIPFFT_INVALID_SIZE;
  array.strides = {static_cast<size_t>(embedding.stride)};
  array.distance = embedding.distance;
  for (int axis = rank - 1; axis > 0; --axis) {
    if (embedding.embed[axis] <= 0) return HIPFFT_INVALID_SIZE;
    array.strides.push_back(
        rocfft::SaturatedProduct(array.strides.back(), embedding.embed[axis]));
  }
  return HIPFFT_SUCCESS;
}

}  // namespace

Request OfType(int type) {
  switch (type) {
    case HIPFFT_C2C:
      return OfDataTypes(HIP_C_32F, HIP_C_32F, HIP_C_32F);
    case HIPFFT_R2C:
      return OfDataTypes(HIP_R_32F, HIP_C_32F, HIP_C_32F);
    case HIPFFT_C2R:
      return OfDataTypes(HIP_C_32F, HIP_R_32F, HIP_C_32F);
    case HIPFFT_Z2Z:
      return OfDataTypes(HIP_C_64F, HIP_C_64F, HIP_C_64F);
    case HIPFFT_D2Z:
      return OfDataTypes(HIP_R_64F, HIP_C_64F, HIP_C_64F);
    case HIPFFT_Z2D:
      return OfDataTypes(HIP_C_64F, HIP_R_64F, HIP_C_64F);
    default:
      return {HIPFFT_NOT_IMPLEMENTED};
  }
}

Request OfDataTypes(int input, int output, int execution) {
  for (int precision = 0; precision <= rocfft_precision_half; ++precision) {
    const int real = kRealTypes[precision];
    const int complex = kComplexTypes[precision];
    if (input != real && input != complex) continue;
    if (execution != complex ||
        (output != complex && (output != real || input == real)))
      return {HIPFFT_INVALID_VALUE};
    return {.transform = {.type = input == real
                                      ? rocfft_transform_type_real_forward
                                  : output == real
                                      ? rocfft_transform_type_real_inverse
                                      : rocfft_transform_type_complex_forward,
                          .precision = precision}};
  }
  return {HIPFFT_NOT_IMPLEMENTED};
}

Request Packed(Request typed, const std::vector<int64_t>& lengths,
               int64_t batch) {
  if (typed.result != HIPFFT_SUCCESS) return typed;
  if (lengths.empty() || std::ranges::min(lengths) <= 0 || batch <= 0)
    return {HIPFFT_INVALID_SIZE};
  typed.transform.lengths.assign(lengths.rbegin(), lengths.rend());
  typed.transform.batch = batch;
  return typed;
}

template <typename Integer>
Request Many(Request typed, int rank, const Integer* lengths,
             Embedding<Integer> input, Embedding<Integer> output,
             int64_t batch) {
  if (rank < 0 || lengths == nullptr ||
      (input.embed == nullptr) != (output.embed == nullptr) ||
      std::min({input.stride, input.distance, output.stride, output.distance}) <
          0)
    return {HIPFFT_INVALID_VALUE};
  if (rank > 3) return {HIPFFT_PARSE_ERROR};
  if (std::any_of(lengths, lengths + rank,
                  [](Integer length) { return length < 0; }))
    return {HIPFFT_INVALID_VALUE};
  Request request = Packed(std::move(typed), {lengths, lengths + rank}, batch);
  if (request.result != HIPFFT_SUCCESS || input.embed == nullptr)
    return request;
  request.result = Embed(input, rank, request.transform.input);
  if (request.result == HIPFFT_SUCCESS)
    request.result = Embed(output, rank, request.transform.output);
  return request;
}

template Request Many(Request, int, const int*, Embedding<int>, Embedding<int>,
                      int64_t);
// NOLINTNEXTLINE(google-runtime-int): it is hipFFT's type.
template Request Many(Request, int, const long long*, Embedding<long long>,
                      Embedding<long long>, int64_t);

}  // namespace morpho::hipfft
