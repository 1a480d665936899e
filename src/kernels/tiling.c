#include "kernels/tiling.h"

#include <string.h>

size_t loraprof_scratch_bytes(const struct loraprof_settings *settings, size_t rank)
{
    return (tiling_spare_floats(settings) + settings->row_block * rank) * sizeof(float);
}

void edge_enter(struct edge *edge, struct target *target, size_t rows, size_t columns)
{
    edge->y = *target;
    edge->rows = rows;
    edge->columns = columns;
    for (size_t row = 0; row < rows; row++) {
        memset(edge->values[row], 0, sizeof edge->values[row]);
        memcpy(edge->values[row], target->rows[row], columns * sizeof(float));
        target->rows[row] = edge->values[row];
    }
}

void edge_leave(const struct edge *edge)
{
    for (size_t row = 0; row < edge->rows; row++)
        memcpy(edge->y.rows[row], edge->values[row], edge->columns * sizeof(float));
}
