// expect: atomic-order in symv
// link: -lcublas
#include <cublas_v2.h>

#include "common.cuh"

int main() {
  const int n = 2048;
  const float one = 1;
  float* y = zeros(n);
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED);
  cublasSsymv(handle, CUBLAS_FILL_MODE_LOWER, n, &one, on_device(normal(1 << 22)), n, on_device(normal(n, 2)),
              1, &one, y, 1);
  print(y, n);
}
