// A cast that claims to round and truncates is caught.
//   run: check THIS:f --as cast.f64.i32 --inputs boundaries
//   behaviour: cast.f64.i32.rz*
//   causes/0/remedy: *lastbit::cast<lastbit::i32>*
int f(double x) {
  return x != x ? 0 : x >= 2147483647 ? 2147483647 : x <= -2147483648. ? -2147483647 - 1 : (int)x;
}
