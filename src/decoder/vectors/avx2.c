#include "kernels/x86/avx2.h"

#define VECTORS avx2_vectors
#include "decoder/vectors/template.h"
