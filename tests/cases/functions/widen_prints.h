// What a function prints does not spoil the JSON.
//   run: check THIS:f --as cast.bf16.f32
//   verdict: pass
#include <cstdio>
unsigned f(unsigned short h) {
  if (h == 1) printf("hello\n");
  return h << 16;
}
