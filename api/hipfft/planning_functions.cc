// The functions that plan, or tell what a plan would need.

#include <cstddef>

#include "hipfft/hipfftXt.h"

import morpho.hipfft.planning;

using morpho::hipfft::MakePlan;
using morpho::hipfft::Many;
using morpho::hipfft::OfDataTypes;
using morpho::hipfft::OfType;
using morpho::hipfft::Packed;
using morpho::hipfft::WorkSize;

namespace {

template <typename... Arguments>
hipfftResult CreateAnd(auto make, hipfftHandle* plan, Arguments... arguments) {
  const hipfftResult created = hipfftCreate(plan);
  return created != HIPFFT_SUCCESS ? created
                                   : make(*plan, arguments..., nullptr);
}

}  // namespace

// NOLINTBEGIN(google-runtime-int): they are hipFFT's types.

hipfftResult hipfftMakePlan1d(hipfftHandle plan, int nx, hipfftType type,
                              int batch, size_t* work_size) {
  return MakePlan(plan, work_size,
                  [&] { return Packed(OfType(type), {nx}, batch); });
}

hipfftResult hipfftMakePlan2d(hipfftHandle plan, int nx, int ny,
                              hipfftType type, size_t* work_size) {
  return MakePlan(plan, work_size,
                  [&] { return Packed(OfType(type), {nx, ny}, 1); });
}

hipfftResult hipfftMakePlan3d(hipfftHandle plan, int nx, int ny, int nz,
                              hipfftType type, size_t* work_size) {
  return MakePlan(plan, work_size,
                  [&] { return Packed(OfType(type), {nx, ny, nz}, 1); });
}

hipfftResult hipfftMakePlanMany(hipfftHandle plan, int rank, int* n,
                                int* inembed, int istride, int idist,
                                int* onembed, int ostride, int odist,
                                hipfftType type, int batch, size_t* work_size) {
  return MakePlan(plan, work_size, [&] {
    return Many(OfType(type), rank, n, {inembed, istride, idist},
                {onembed, ostride, odist}, batch);
  });
}

hipfftResult hipfftMakePlanMany64(hipfftHandle plan, int rank, long long* n,
                                  long long* inembed, long long istride,
                                  long long idist, long long* onembed,
                                  long long ostride, long long odist,
                                  hipfftType type, long long batch,
                                  size_t* work_size) {
  return MakePlan(plan, work_size, [&] {
    return Many(OfType(type), rank, n, {inembed, istride, idist},
                {onembed, ostride, odist}, batch);
  });
}

hipfftResult hipfftGetSize1d(hipfftHandle plan, int nx, hipfftType type,
                             int batch, size_t* work_size) {
  return WorkSize(plan, work_size,
                  [&] { return Packed(OfType(type), {nx}, batch); });
}

hipfftResult hipfftGetSize2d(hipfftHandle plan, int nx, int ny, hipfftType type,
                             size_t* work_size) {
  return WorkSize(plan, work_size,
                  [&] { return Packed(OfType(type), {nx, ny}, 1); });
}

hipfftResult hipfftGetSize3d(hipfftHandle plan, int nx, int ny, int nz,
                             hipfftType type, size_t* work_size) {
  return WorkSize(plan, work_size,
                  [&] { return Packed(OfType(type), {nx, ny, nz}, 1); });
}

hipfftResult hipfftGetSizeMany(hipfftHandle plan, int rank, int* n,
                               int* inembed, int istride, int idist,
                               int* onembed, int ostride, int odist,
                               hipfftType type, int batch, size_t* work_size) {
  return WorkSize(plan, work_size, [&] {
    return Many(OfType(type), rank, n, {inembed, istride, idist},
                {onembed, ostride, odist}, batch);
  });
}

hipfftResult hipfftGetSizeMany64(hipfftHandle plan, int rank, long long* n,
                                 long long* inembed, long long istride,
                                 long long idist, long long* onembed,
                                 long long ostride, long long odist,
                                 hipfftType type, long long batch,
                                 size_t* work_size) {
  return WorkSize(plan, work_size, [&] {
    return Many(OfType(type), rank, n, {inembed, istride, idist},
                {onembed, ostride, odist}, batch);
  });
}

hipfftResult hipfftXtMakePlanMany(hipfftHandle plan, int rank, long long* n,
                                  long long* inembed, long long istride,
                                  long long idist, hipDataType input_type,
                                  long long* onembed, long long ostride,
                                  long long odist, hipDataType output_type,
                                  long long batch, size_t* work_size,
                                  hipDataType execution_type) {
  return MakePlan(plan, work_size, [&] {
    return Many(OfDataTypes(input_type, output_type, execution_type), rank, n,
                {inembed, istride, idist}, {onembed, ostride, odist}, batch);
  });
}

hipfftResult hipfftXtGetSizeMany(hipfftHandle plan, int rank, long long* n,
                                 long long* inembed, long long istride,
                                 long long idist, hipDataType input_type,
                                 long long* onembed, long long ostride,
                                 long long odist, hipDataType output_type,
                                 long long batch, size_t* work_size,
                                 hipDataType execution_type) {
  return WorkSize(plan, work_size, [&] {
    return Many(OfDataTypes(input_type, output_type, execution_type), rank, n,
                {inembed, istride, idist}, {onembed, ostride, odist}, batch);
  });
}

// NOLINTEND(google-runtime-int)

hipfftResult hipfftPlan1d(hipfftHandle* plan, int nx, hipfftType type,
                          int batch) {
  return CreateAnd(hipfftMakePlan1d, plan, nx, type, batch);
}

hipfftResult hipfftPlan2d(hipfftHandle* plan, int nx, int ny, hipfftType type) {
  return CreateAnd(hipfftMakePlan2d, plan, nx, ny, type);
}

hipfftResult hipfftPlan3d(hipfftHandle* plan, int nx, int ny, int nz,
                          hipfftType type) {
  return CreateAnd(hipfftMakePlan3d, plan, nx, ny, nz, type);
}

hipfftResult hipfftPlanMany(hipfftHandle* plan, int rank, int* n, int* inembed,
                            int istride, int idist, int* onembed, int ostride,
                            int odist, hipfftType type, int batch) {
  return CreateAnd(hipfftMakePlanMany, plan, rank, n, inembed, istride, idist,
                   onembed, ostride, odist, type, batch);
}

hipfftResult hipfftEstimate1d(int nx, hipfftType type, int batch,
                              size_t* work_size) {
  return hipfftGetSize1d(nullptr, nx, type, batch, work_size);
}

hipfftResult hipfftEstimate2d(int nx, int ny, hipfftType type,
                              size_t* work_size) {
  return hipfftGetSize2d(nullptr, nx, ny, type, work_size);
}

hipfftResult hipfftEstimate3d(int nx, int ny, int nz, hipfftType type,
                              size_t* work_size) {
  return hipfftGetSize3d(nullptr, nx, ny, nz, type, work_size);
}

hipfftResult hipfftEstimateMany(int rank, int* n, int* inembed, int istride,
                                int idist, int* onembed, int ostride, int odist,
                                hipfftType type, int batch, size_t* work_size) {
  return hipfftGetSizeMany(nullptr, rank, n, inembed, istride, idist, onembed,
                           ostride, odist, type, batch, work_size);
}
