/* What attention needs of the scratch. */
#ifndef KERNELS_ATTENTION_H
#define KERNELS_ATTENTION_H

#include <stddef.h>

size_t attention_scratch_floats(size_t head_dim);

#endif
