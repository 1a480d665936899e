#include "kernels/tiling.h"

#include <string.h>

struct target edge_load(struct edge *edge, struct target y, size_t rows, size_t columns)
{
    memset(edge->values, 0, rows * PANEL * sizeof(float));
    for (size_t row = 0; row < rows; row++)
        memcpy(edge->values + row * PANEL, y.data + row * y.row_stride, columns * sizeof(float));
    return (struct target){.data = edge->values, .row_stride = PANEL};
}

void edge_store(const struct edge *edge, struct target y, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(y.data + row * y.row_stride, edge->values + row * PANEL, columns * sizeof(float));
}
