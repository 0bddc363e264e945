// cuSPARSE on a lower triangular matrix with uneven rows: "spmv" is transposed and varies, and "spsv" does
// not.
#include <cusparse.h>

#include <cstdio>
#include <random>
#include <set>
#include <string>
#include <vector>

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* memory = nullptr;
  cudaMalloc(&memory, values.size() * sizeof(T));
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return memory;
}

constexpr int size = 20000;

cusparseSpMatDescr_t matrix() {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<float> values;
  for (int row = 0; row < size; ++row) {
    std::set<int> own{row};
    for (int i = 0; i < row % 17; ++i) own.insert(static_cast<int>(random() % ((row / 8) + 1)));
    for (const int column : own) {
      columns.push_back(column);
      values.push_back(column == row ? 20 : 1 / static_cast<float>(1 + (random() % 97)));
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
  cusparseSpMatDescr_t a = nullptr;
  cusparseCreateCsr(&a, size, size, starts.back(), uploaded(starts), uploaded(columns), uploaded(values),
                    CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  return a;
}

int main(int /*argc*/, char** argv) {
  cusparseHandle_t handle = nullptr;
  cusparseCreate(&handle);
  cusparseSpMatDescr_t a = matrix();
  std::vector<float> result(size);
  float* output = uploaded(result);
  cusparseDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
  cusparseCreateDnVec(&x, size, uploaded(std::vector<float>(size, 0.3F)), CUDA_R_32F);
  cusparseCreateDnVec(&y, size, output, CUDA_R_32F);
  const float one = 1;
  const float zero = 0;
  void* buffer = nullptr;
  std::size_t bytes = 0;
  cusparseStatus_t status{};
  if (std::string(argv[1]) == "spmv") {
    const auto how = CUSPARSE_OPERATION_TRANSPOSE;
    cusparseSpMV_bufferSize(handle, how, &one, a, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
    cudaMalloc(&buffer, bytes);
    status = cusparseSpMV(handle, how, &one, a, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer);
  } else {
    const auto how = CUSPARSE_OPERATION_NON_TRANSPOSE;
    cusparseSpSVDescr_t plan = nullptr;
    cusparseSpSV_createDescr(&plan);
    cusparseSpSV_bufferSize(handle, how, &one, a, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, plan, &bytes);
    cudaMalloc(&buffer, bytes);
    cusparseSpSV_analysis(handle, how, &one, a, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, plan, buffer);
    status = cusparseSpSV_solve(handle, how, &one, a, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, plan);
  }
  cudaMemcpy(result.data(), output, size * sizeof(float), cudaMemcpyDeviceToHost);
  for (const float value : result) std::printf("%a\n", value);
  return status == CUSPARSE_STATUS_SUCCESS ? 0 : 1;
}
