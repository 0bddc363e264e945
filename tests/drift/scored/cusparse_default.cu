// expect: atomic-order in csrmv
// remedy: CUSPARSE_SPMV_CSR_ALG2
// link: -lcusparse
#include "sparse.cuh"

int main() { print_product(CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_SPMV_ALG_DEFAULT); }
