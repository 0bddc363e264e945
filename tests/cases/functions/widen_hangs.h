// A hang is undecided, with its input.
//   run: check THIS:f --as cast.bf16.f32 --timeout 1
//   status: 3
//   verdict: inconclusive
//   witnesses/0/inputs: 0x1234
__device__ volatile int stop;
unsigned f(unsigned short h) {
  while (h == 0x1234 && !stop) {
  }
  return h << 16;
}
