// expect: pass
// link: -lcusparse
#include "sparse.cuh"

int main() { print_product(CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_SPMV_CSR_ALG2); }
