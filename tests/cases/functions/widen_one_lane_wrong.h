// A fault in one lane is reported for that lane.
//   run: check THIS:f --as cast.bf16.f32
//   verdict: pass
//   result: 1
//   verdict: fail
//   lane: 1
struct Two {
  unsigned x, y;
};
Two f(unsigned pair) { return {pair << 16, pair << 16}; }
