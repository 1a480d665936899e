#include "kernels/arm/neon.h"

#define VECTORS neon_vectors
#include "decoder/vectors/template.h"
