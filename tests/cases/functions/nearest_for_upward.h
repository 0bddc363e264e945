// Rounding to nearest in place of upward is no flush.
//   run: check THIS:f --as cast.f64.f32.ru --inputs boundaries
//   kinds: rounding-mode
float f(double x) { return x; }
