// A crash is a failure, with its input.
//   run: check THIS:f --as cast.f32.bf16
//   status: 1
//   verdict: fail
//   witnesses/0/inputs: 0x00123456
//   witnesses/0/got: none
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
  if (u == 0x00123456) *(volatile int*)8 = 1;
  return r;
}
