// expect: pass
// link: -lcublas
#include <cublas_v2.h>

#include "common.cuh"

int main() {
  const float one = 1;
  const float zero = 0;
  float* a = on_device(normal(1 << 20));
  auto* c = unwritten<float>(4096);
  float norm = 0;
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 64, 64, 1 << 14, &one, a, 64, a, 64, &zero, c, 64);
  auto* table = on_device<float*>({a, a + 4096, c});
  cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 64, 64, &one, table, 64, table + 1, 64, &one,
                     table + 2, 64, 1);
  cublasSnrm2(handle, 4096, c, 1, &norm);
  std::printf("norm %.9g\n", norm);
}
