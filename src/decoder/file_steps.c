/* The decoder's embedding, norms and linear layers, for a model that is read from its files. */
#include "decoder/file_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/sizes.h"
#include "kernels/pack.h"
#include "model/read/module_update.h"

enum { CHUNK_ROWS = 48 };

static void embed(void *context, uint32_t token, float *hidden)
{
    struct file_model *const model = context;
    const size_t rank = model->embedding_rank;
    struct error error;
    if (!matrix_reader_read(&model->embedding, token, 1, hidden, &error))
        shared_error_set(&model->failure, &error);
    for (size_t k = 0; k < rank; k++) {
        const float weight = (float)model->source.adapter->embedding_scale *
                             model->embedding_a[k * model->spec.vocabulary + token];
        for (size_t i = 0; i < model->spec.hidden; i++)
            hidden[i] += weight * model->embedding_b[i * rank + k];
    }
}

static const float *norm_of(void *context, size_t block, enum norm norm)
{
    const struct file_model *const model = context;
    return model->norms[block][norm];
}

/* x takes the kernel's place for weights, so that W, which is used only once, needs no packing. */
struct layer_job {
    struct file_model *model;
    const struct decoder *decoder;
    const struct file_layer *layer;
    struct loraprof_weights x;
    struct matrix_reader reader;
    struct module_update update;
    float *y;
    enum dtype dtype; /* that W is quantised to */
};

/* A thread's buffers, for CHUNK_ROWS rows of W. */
struct chunk {
    float *w, *change, *transposed_y;
    void *packed;
};

static void quantise_rows(const struct layer_job *job, const struct chunk *chunk, size_t count)
{
    if (job->dtype != DTYPE_F32)
        pack_round(&(struct loraprof_weights){job->x.in, count, dtype_in_library(job->dtype),
                                              chunk->packed},
                   chunk->w, chunk->w);
}

static bool multiply_chunk(const struct layer_job *job, const struct chunk *chunk, size_t first,
                           size_t thread, struct error *error)
{
    const struct file_layer *const layer = job->layer;
    const size_t out = layer->layout.out, count = size_min(CHUNK_ROWS, out - first);
    const size_t rows = job->x.out;
    struct loraprof_context context = decoder_context(job->decoder, thread);
    context.thread_index = 0;
    context.thread_count = 1;
    if (!matrix_reader_read(&job->reader, first, count, chunk->w, error))
        return false;
    /* Quantising a K type again would move its weights. */
    if (strcmp(layer->layout.parts[0].type->name, dtype_name(job->dtype)) != 0)
        quantise_rows(job, chunk, count);
    if (layer->pair) {
        module_update_rows(&job->update, first, count, chunk->w, chunk->change, &context);
        floats_add_scaled(chunk->change, count * job->x.in, 1, chunk->w);
    }
    if (layer->pair && job->model->source.is_merged)
        quantise_rows(job, chunk, count);
    loraprof_linear(&context, &job->x, count, chunk->w, chunk->transposed_y);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < count; i++)
            job->y[row * out + first + i] =
                chunk->transposed_y[i * rows + row] + (layer->bias ? layer->bias[first + i] : 0);
    return true;
}

static bool goes_on(const struct file_model *model)
{
    return !model->failure.has_failed && !atomic_load(model->source.cancelled);
}

/* Each thread takes one stretch of the rows, so that it reads the file in order. */
static void multiply_share(const void *argument, size_t thread)
{
    const struct layer_job *const job = argument;
    const size_t in = job->x.in, threads = job->decoder->threads.count;
    const size_t chunks = size_divide_up(job->layer->layout.out, CHUNK_ROWS);
    const size_t floats = CHUNK_ROWS * (3 * pack_row_stride(in + LARGEST_BLOCK) + job->x.out);
    float *const memory = malloc(floats * sizeof *memory);
    struct error error;
    if (!memory) {
        error_out_of_memory(&error);
        shared_error_set(&job->model->failure, &error);
        return;
    }
    const struct chunk chunk = {memory, memory + CHUNK_ROWS * in, memory + CHUNK_ROWS * in * 2,
                                memory + CHUNK_ROWS * (2 * in + job->x.out)};
    for (size_t i = chunks * thread / threads;
         i < chunks * (thread + 1) / threads && goes_on(job->model); i++)
        if (!multiply_chunk(job, &chunk, i * CHUNK_ROWS, thread, &error))
            shared_error_set(&job->model->failure, &error);
    free(memory);
}

static bool multiply(struct layer_job *job, struct error *error)
{
    const struct file_layer *const layer = job->layer;
    const bool is_ready = matrix_reader_open(&job->reader, &layer->layout, error) &&
                          (!layer->pair || module_update_read(job->model->source.adapter->file.text,
                                                              layer->pair, &job->update, error));
    job->update.order = layer->pair_order;
    if (is_ready)
        team_run(job->decoder->threads.team, multiply_share, job);
    module_update_free(&job->update);
    matrix_reader_close(&job->reader);
    return is_ready;
}

static void project(void *context, const struct projections *projections)
{
    struct file_model *const model = context;
    const struct decoder *const decoder = projections->decoder;
    const struct file_layer *const layers = model->layers[decoder->block];
    struct layer_job job = {
        model, decoder,
        .x = {layers[projections->first].layout.in, projections->rows, LORAPROF_F32, NULL}};
    struct error error;
    job.x.packed = error_calloc(loraprof_weights_bytes(&job.x), &error);
    bool ok = job.x.packed;
    if (ok)
        loraprof_weights_pack(&job.x, (struct loraprof_matrix){projections->x, job.x.in, 1});
    for (enum projection i = projections->first; ok && i <= projections->last && goes_on(model);
         i++) {
        job.layer = &layers[i];
        job.dtype =
            model->source.types ? model->source.types->dtypes[i][decoder->block] : DTYPE_F32;
        job.y = decoder->outputs[i];
        ok = multiply(&job, &error);
    }
    if (!ok)
        shared_error_set(&model->failure, &error);
    free(job.x.packed);
}

struct decoder_model file_model_decoder(struct file_model *model)
{
    return (struct decoder_model){&model->spec, &model->attention, model, embed, norm_of, project};
}
