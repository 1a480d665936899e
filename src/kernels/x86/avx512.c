#include "kernels/x86/avx512.h"

#define FAMILY avx512_family
#define FAMILY_NAME "avx512"
/* Measured on Emerald Rapids, whose L2 holds 2 MiB and keeps up with a tile. */
#define BLOCKING .expand_floats = 65536, .outer_floats = 16384
#include "kernels/templates/floats.h"
