// A subnormal that is read as a normal number is no flush.
//   run: check THIS:f --as cast.bf16.f32
//   causes: underflow:254
unsigned f(unsigned short h) { return h & 0x7f80 || !(h & 0x7f) ? h << 16 : (h | 0x80) << 16; }
