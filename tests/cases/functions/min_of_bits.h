// Comparing bits as integers is not called flushing.
//   run: check THIS:f --as minimum.f32 --inputs edges
//   verdict: fail
//   not kinds: *flush*
int f(int a, int b) { return a < b ? a : b; }
