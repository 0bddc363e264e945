// expect: atomic-order in deposit
#include "common.cuh"

struct Mesh {
  float* charge;
  float* density;
  int cells;
};

__global__ void deposit(const Mesh* mesh) {
  atomicAdd(&mesh->density[global_id() % mesh->cells], mesh->charge[global_id()]);  // cause
}

int main() {
  Mesh* mesh = nullptr;
  cudaMallocManaged(&mesh, sizeof *mesh);
  *mesh = {on_device(normal(1 << 16)), nullptr, 7};
  cudaMallocManaged(&mesh->density, 7 * sizeof(float));
  for (int i = 0; i < 7; ++i) mesh->density[i] = 0;
  deposit<<<256, 256>>>(mesh);
  cudaDeviceSynchronize();
  std::printf("density %.2f\n", mesh->density[3]);
}
