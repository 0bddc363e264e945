// A constructor, and a conversion.
//   run: check THIS:Brain --as cast.f32.bf16 --range -3:3
//   verdict: pass
//   run: check THIS:Brain --as cast.bf16.f32
//   verdict: pass
//   run: check THIS:Brain --as neg.bf16
//   verdict: pass
//   run: check THIS:Bits --as cast.f32.bf16
//   errors: *is a type, and has no constructor*
// Function objects.
//   run: check THIS:Negate --as neg.f32 --inputs edges
//   verdict: pass
//   run: check THIS:AnyNegate --as neg.f64 --inputs edges
//   verdict: pass
// Overloads on classes, and on the number of operands.
//   run: check THIS:flipped --as neg.f16
//   verdict: pass
//   run: check THIS:twice_overloaded --as neg.f16
//   errors: *FUNCTION(TYPE)*
//   run: check THIS:twice_overloaded(Bits) --as neg.f16
//   verdict: pass
//   run: check THIS:sum<float> --as add.f32 --inputs edges
//   verdict: pass
// Lanes.
//   run: check THIS:widened --as cast.bf16.f32
//   lanes: 8
//   verdict: pass
//   run: check THIS:one_lane_wrong --as neg.f32 --inputs edges
//   result: 2
//   lane: 2
//   verdict: fail
//   run: check THIS:through_view --as neg.f32
//   status: 2
// Arrays.
//   run: check THIS:row --as cast.bf16.f32
//   verdict: pass
//   run: check THIS:in_place --as sub.f32 --inputs edges
//   verdict: pass
//   run: check THIS:row --against THIS:Brain --as cast.bf16.f32
//   verdict: pass
//   run: check THIS:every_other --as neg.f32
//   errors: *one result for each element*

struct Brain {
  unsigned short bits;
  explicit Brain(float x) {
    const unsigned wide = __float_as_uint(x);
    bits = x != x ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator float() const { return __uint_as_float(bits << 16); }
  Brain operator-() const { return Brain(-static_cast<float>(*this)); }
};

struct Negate {
  float operator()(float x) const { return -x; }
};
struct AnyNegate {
  template <class T>
  T operator()(const T& x) const {
    return -x;
  }
};

struct Bits {
  unsigned short bits;
};
inline float flipped(float x) { return x; }
inline Bits flipped(const Bits& x) { return {static_cast<unsigned short>(x.bits ^ 0x8000)}; }
inline Bits twice_overloaded(Bits x) { return flipped(x); }
inline Brain twice_overloaded(Brain x) { return x; }
template <class T>
T sum(T a, T b) {
  return a + b;
}
template <class T>
T sum(T a, T b, T c) {
  return a + b + c;
}

struct Narrow {
  unsigned short lanes[8];
};
struct Wide {
  float lanes[8];
};
inline Wide widened(const Narrow& x) {
  Wide out;
  for (int i = 0; i < 8; ++i) out.lanes[i] = __uint_as_float(x.lanes[i] << 16);
  return out;
}

class Vector {
 public:
  Vector() : lanes_{} {}
  float& operator[](int i) { return lanes_[i]; }

 private:
  float lanes_[3];
};
inline Vector one_lane_wrong(Vector x) {
  for (int i = 0; i < 2; ++i) x[i] = -x[i];
  return x;
}
struct View {
  float* first;
  float& operator[](int i) { return first[i]; }
};
inline View through_view(View x) { return x; }

inline void row(const unsigned short* __restrict__ x, float* __restrict__ y, long count) {
  for (long i = 0; i < count; ++i) y[i] = __uint_as_float(x[i] << 16);
}
inline void in_place(int count, float* a, const float* b) {
  for (int i = 0; i < count; ++i) a[i] -= b[i];
}
inline void every_other(const float* x, float* y, int count) {
  for (int i = 0; i < count; i += 2) y[i] = -x[i];
}
