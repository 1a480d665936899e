#include "kernels/x86/avx512.h"

#define VECTORS avx512_vectors
#include "decoder/vectors/template.h"
