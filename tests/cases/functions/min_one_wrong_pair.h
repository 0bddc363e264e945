// One wrong pair of halves among 2^32 is caught.
//   run: check THIS:f --as minimum.f16 --inputs all
//   mismatches: 1
//   witnesses/0/inputs: 0x1234 | 0x4321
unsigned short f(unsigned short a, unsigned short b) {
  const unsigned short x = a & 0x8000 ? ~a : a | 0x8000, y = b & 0x8000 ? ~b : b | 0x8000;
  if ((a & 0x7fff) > 0x7c00 || (b & 0x7fff) > 0x7c00) return 0x7fff;
  return (x < y) != (a == 0x1234 && b == 0x4321) ? a : b;
}
