// The length of a vector, to try with: lastbit flags examples/norm.h:length
#pragma once

#include <cmath>

inline float length(float x, float y) { return std::sqrt((x * x) + (y * y)); }
