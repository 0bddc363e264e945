// A constant has no known cause.
//   run: check THIS:f --as cast.f16.f32
//   kinds: unknown
unsigned f(unsigned short) { return 0; }
