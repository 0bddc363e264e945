// A product with a sparse matrix whose rows are of very different lengths.
#pragma once

#include <cusparse.h>

#include "common.cuh"

inline void print_product(cusparseOperation_t operation, cusparseSpMVAlg_t algorithm) {
  const int n = 20'000;
  std::vector<int> starts{0};
  for (int row = 0; row < n; ++row) starts.push_back(starts.back() + (row % 500 == 0 ? 15'000 : 8));
  std::vector<int> columns;
  for (int row = 0; row < n; ++row) {
    for (int i = 0; i < starts[row + 1] - starts[row]; ++i) columns.push_back((row % 4999) + i);
  }
  cusparseHandle_t handle = nullptr;
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
  float* out = zeros(n);
  cusparseCreate(&handle);
  cusparseCreateCsr(&matrix, n, n, starts.back(), on_device(starts), on_device(columns),
                    on_device(normal(columns.size())), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateDnVec(&x, n, on_device(normal(n, 2)), CUDA_R_32F);
  cusparseCreateDnVec(&y, n, out, CUDA_R_32F);
  const float one = 1;
  const float zero = 0;
  std::size_t bytes = 0;
  cusparseSpMV_bufferSize(handle, operation, &one, matrix, x, &zero, y, CUDA_R_32F, algorithm, &bytes);
  cusparseSpMV(handle, operation, &one, matrix, x, &zero, y, CUDA_R_32F, algorithm,
               unwritten<char>(bytes + 1));
  print(out, n);
}
