// The functions that are edited. Each starts with a line "SUBJECT(name) {" and ends with a line "}". Only the
// operators that have spaces around them are edited, and p and q have room before and after them.
#include "subject.h"

SUBJECT(polynomial) {
  float sum = 0.125f * a + 0.33f;
  sum = sum * a - 1.5f;
  return sum * a + b;
}

SUBJECT(determinant) {
  const float head = a * b;
  const float tail = __builtin_fmaf(a, b, -head);
  return (head - c * p[1]) + tail;
}

SUBJECT(quotient) {
  const float root = __builtin_sqrtf(__builtin_fabsf(a));
  return (root - b) / (c + 2.0f);
}

SUBJECT(ramp) {
  if (a < b) return a * c;
  if (b >= 1.0f) return -b;
  return c - 0.5f;
}

SUBJECT(clamp) {
  const float low = a > b ? a : b;
  q[0] = low < c ? low : c;
  return __builtin_fminf(a, 3.0f) - __builtin_floorf(c);
}

SUBJECT(dot) {
  float sum = 0.0f;
  for (int i = 0; i < n; ++i) sum += p[i] * q[i];
  return sum;
}

SUBJECT(compensated) {
  float sum = a;
  float lost = 0.0f;
  for (int i = 0; i < n; ++i) {
    const float term = p[i] - lost;
    const float next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  return sum;
}

SUBJECT(stencil) {
  for (int i = 0; i < n; ++i) q[i + 1] = 0.25f * q[i] + p[i - 1];
  q[0] = a;
  return b;
}

SUBJECT(nested) {
  float best = c;
  for (int i = 0; i < n; ++i) {
    float row = b;
    for (int j = 0; j <= i; ++j) row = row * 0.5f + p[j];
    if (row > best) best = row;
  }
  return best;
}

SUBJECT(copy) {
  q[0] = p[2];
  q[1] = p[3];
  q[2] = a;
  return b;
}

SUBJECT(to_bf16) {
  const unsigned bits = __builtin_bit_cast(unsigned, a);
  const unsigned rounded = bits + 32767 + ((bits >> 16) & 1);
  return __builtin_bit_cast(float, (rounded >> 16) << 16);
}

SUBJECT(widened) {
  const double product = static_cast<double>(a) * 0.1;
  q[1] = static_cast<float>(product - static_cast<double>(b) * c);
  return static_cast<float>(static_cast<int>(__builtin_fminf(__builtin_fabsf(c), 99.0f)) - n);
}

SUBJECT(table) {
  static constexpr float weights[8] = {0.5f, 1.25f, -3.0f, 7.0f, 0.1f, 2.0f, 9.5f, 4.0f};
  return weights[n & 7] * a - b;
}

SUBJECT(choice) {
  switch (n) {
    case 0: return a + 1.0f;
    case 1: return b * 3.0f;
    case 2: return c - a;
    case 3: return a / b;
    case 4: return -c;
    case 5: return __builtin_ceilf(b);
    default: return p[0];
  }
}
