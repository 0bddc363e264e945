// What C leaves undefined is allowed, but a wrong rounding is not.
//   run: check THIS:f --as cast.f32.i32.rz
//   status: 0
//   verdict: allowed
//   run: check THIS:f --as cast.f32.i32.rz.sat
//   status: 1
//   run: check THIS:f --as cast.f32.i32
//   behaviour: cast.f32.i32.rz;*
int f(float x) { return x >= -2147483648.f && x < 2147483648.f ? (int)x : -7; }
