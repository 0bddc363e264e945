// Inputs and printing for the scored programs. score.py says what their opening comments mean.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

inline std::vector<float> normal(std::size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<float> draw;
  std::vector<float> values(size);
  for (float& value : values) value = draw(random);
  return values;
}

inline std::vector<int> below(int limit, std::size_t size) {
  std::mt19937 random(limit);
  std::vector<int> values(size);
  for (int& value : values) value = static_cast<int>(random() % limit);
  return values;
}

template <class T>
T* unwritten(std::size_t size) {
  T* memory = nullptr;
  cudaMalloc(&memory, size * sizeof(T));
  return memory;
}

template <class T>
T* on_device(const std::vector<T>& values) {
  T* memory = unwritten<T>(values.size());
  cudaMemcpy(static_cast<void*>(memory), static_cast<const void*>(values.data()), values.size() * sizeof(T),
             cudaMemcpyHostToDevice);
  return memory;
}

template <class T = float>
T* zeros(std::size_t size) {
  return on_device(std::vector<T>(size));
}

// A weighted sum, so that the order of the values shows.
template <class T>
void print(const T* memory, std::size_t size) {
  std::vector<T> values(size);
  if (cudaMemcpy(values.data(), memory, size * sizeof(T), cudaMemcpyDefault) != cudaSuccess) std::exit(2);
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i)
    sum += static_cast<double>(values[i]) * static_cast<double>(1 + (i % 97));
  std::printf("checksum %.17g\n", sum);
}

__device__ inline int global_id() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }
