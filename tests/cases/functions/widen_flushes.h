// Flushed inputs are named.
//   run: check THIS:f --as cast.bf16.f32
//   causes: flush-to-zero:254
unsigned f(unsigned short h) { return (h & 0x7f80 ? h : h & 0x8000) << 16; }
