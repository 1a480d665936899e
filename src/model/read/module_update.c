#include "model/read/module_update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/sizes.h"
#include "model/read/tensor_values.h"

enum { GATHERED_FLOATS = 4 * MAX_RANK };

bool module_update_allocate(struct module_update *update, size_t in, size_t out, size_t rank,
                            struct error *error)
{
    *update = (struct module_update){in, out, rank, .packed_a = {rank, in, LORAPROF_F32, NULL}};
    update->a = error_calloc(rank * in * sizeof(float), error);
    update->b = error_calloc(out * rank * sizeof(float), error);
    update->packed_a.packed = error_calloc(loraprof_weights_bytes(&update->packed_a), error);
    if (update->a && update->b && update->packed_a.packed)
        return true;
    module_update_free(update);
    return false;
}

/* B A is a linear layer whose inputs are B's rows, and whose weights are Aᵀ. */
void module_update_pack(const struct module_update *update)
{
    loraprof_weights_pack(&update->packed_a, (struct loraprof_matrix){update->a, 1, update->in});
}

bool module_update_read(const char *path, const struct adapter_module *pair,
                        struct module_update *update, struct error *error)
{
    if (!module_update_allocate(update, pair->in, pair->out, pair->rank, error))
        return false;
    const bool has_magnitudes = adapter_module_has_magnitudes(pair);
    if (has_magnitudes)
        update->magnitudes = error_calloc(pair->out * sizeof(float), error);
    if ((has_magnitudes && !update->magnitudes) ||
        !tensor_values_read_as_stored(path, pair, update->a, update->b, update->magnitudes,
                                      error)) {
        module_update_free(update);
        return false;
    }
    floats_scale(update->b, pair->out * pair->rank, (float)pair->scale);
    module_update_pack(update);
    return true;
}

void module_update_free(struct module_update *update)
{
    free(update->a);
    free(update->b);
    free(update->magnitudes);
    free(update->packed_a.packed);
    *update = (struct module_update){0};
}

bool module_update_is_finite(const struct module_update *update)
{
    return floats_are_finite(update->a, update->rank * update->in) &&
           floats_are_finite(update->b, update->out * update->rank) &&
           (!update->magnitudes || floats_are_finite(update->magnitudes, update->out));
}

struct loraprof_context module_update_context(void *scratch)
{
    return (struct loraprof_context){loraprof_default_settings(loraprof_isa_best()), 0, 1, scratch};
}

size_t module_update_scratch_bytes(void)
{
    const struct loraprof_context context = module_update_context(NULL);
    return loraprof_scratch_bytes(&context.settings, 0);
}

static void rescale(const float *restrict w, size_t count, float magnitude, float *restrict change)
{
    const double squares = floats_dot(w, w, count) + 2 * floats_dot(w, change, count) +
                           floats_dot(change, change, count);
    const double gain = squares > 0 ? (double)magnitude / sqrt(squares) : 0;
    floats_scale(change, count, (float)gain);
    floats_add_scaled(w, count, (float)(gain - 1), change);
}

void module_update_rows(const struct module_update *update, size_t first, size_t count,
                        const float *w, float *change, const struct loraprof_context *context)
{
    const size_t rank = update->rank, in = update->in;
    float b[GATHERED_FLOATS];
    for (size_t done = 0, rows; done < count; done += rows) {
        rows = size_min(count - done, GATHERED_FLOATS / rank);
        for (size_t i = 0; i < rows; i++)
            memcpy(b + i * rank,
                   update->b + row_order_stored(update->order, first + done + i) * rank,
                   rank * sizeof *b);
        loraprof_linear(context, &update->packed_a, rows, b, change + done * in);
    }
    for (size_t i = 0; w && update->magnitudes && i < count; i++)
        rescale(w + i * in, in, update->magnitudes[row_order_stored(update->order, first + i)],
                change + i * in);
}
