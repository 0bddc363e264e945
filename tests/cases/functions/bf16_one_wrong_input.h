// One wrong input is caught at both ends, on both sides of a seam between threads, and at any place in a tile.
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x00000000
//   mismatches: 1
//   witnesses/0/inputs: 0x00000000
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0xffffffff
//   mismatches: 1
//   witnesses/0/inputs: 0xffffffff
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x3f80ffff
//   mismatches: 1
//   witnesses/0/inputs: 0x3f80ffff
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x80000000
//   mismatches: 1
//   witnesses/0/inputs: 0x80000000
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x40000801
//   mismatches: 1
//   witnesses/0/inputs: 0x40000801
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x40000802
//   mismatches: 1
//   witnesses/0/inputs: 0x40000802
//   run: check THIS:f --as cast.f32.bf16 -DWRONG=0x40000d39
//   mismatches: 1
//   witnesses/0/inputs: 0x40000d39
//   status: 1
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
  if (u == WRONG) r = 0x1234;
  return r;
}
