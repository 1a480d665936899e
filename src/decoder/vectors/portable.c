#define VECTOR_FLOATS 4
#include "kernels/templates/vector.h"

#define vec_fma(a, b, c) ((a) * (b) + (c))

INLINE quad vec_sum4(vec a, vec b, vec c, vec d)
{
    return (quad){a[0] + a[1] + a[2] + a[3], b[0] + b[1] + b[2] + b[3], c[0] + c[1] + c[2] + c[3],
                  d[0] + d[1] + d[2] + d[3]};
}

#define VECTORS portable_vectors
#include "decoder/vectors/template.h"
