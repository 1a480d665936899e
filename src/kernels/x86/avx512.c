#include "kernels/x86/avx512.h"

#define FAMILY avx512_family
#define FAMILY_NAME "avx512"
#include "kernels/templates/floats.h"
