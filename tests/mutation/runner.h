// The program that learns which edits change bits: it prints a hash of each subject's outputs, one to a line.
#pragma once

#include <cstdio>
#include <vector>

#include "subject.h"

namespace mutation {

constexpr unsigned inputs_run = 4096;

template <class Run>
int print_hash(Run run) {
  std::vector<Row> rows;
  rows.reserve(inputs_run);
  for (unsigned input = 0; input < inputs_run; ++input) rows.push_back(row_for(input));
  if (!run(rows)) return 1;
  unsigned long long hash = 0;
  for (const Row& row : rows) hash = hash * 1099511628211ULL + folded(row);
  return std::printf("%llx\n", hash) > 0 ? 0 : 1;
}

#if defined(__CUDACC__)
inline int run(void (*kernel)(Row*)) {
  return print_hash([&](std::vector<Row>& rows) {
    Row* copy = nullptr;
    cudaMalloc(&copy, sizeof(Row) * inputs_run);
    cudaMemcpy(copy, rows.data(), sizeof(Row) * inputs_run, cudaMemcpyHostToDevice);
    kernel<<<inputs_run / 32, 32>>>(copy);
    cudaMemcpy(rows.data(), copy, sizeof(Row) * inputs_run, cudaMemcpyDeviceToHost);
    cudaFree(copy);
    return cudaGetLastError() == cudaSuccess;
  });
}
#define RUN(name) failures += mutation::run(name##_kernel);
#else
inline int run(float (*subject)(SUBJECT_PARAMETERS)) {
  return print_hash([&](std::vector<Row>& rows) {
    for (Row& row : rows) MUTATION_CALL(subject, row);
    return true;
  });
}
#define RUN(name) failures += mutation::run(name);
#endif

}  // namespace mutation
