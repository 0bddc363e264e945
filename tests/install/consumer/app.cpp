#include <lastbit/lastbit.h>

// 1 + 2^-8 is a tie in bf16, and goes to the even neighbour.
int main() { return lastbit::cast<lastbit::bf16>(1.00390625F).bits == 0x3f80 ? 0 : 1; }
