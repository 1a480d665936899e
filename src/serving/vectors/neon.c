#include "kernels/arm/neon.h"

#define VECTORS neon_vectors
#include "serving/vectors/template.h"
