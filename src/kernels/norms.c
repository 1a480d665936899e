#include "kernels/norms.h"

#include <math.h>

#include "kernels/tiling.h"

/* This many floats stay in L1, and their sum in f32 keeps its precision. */
enum { RUN_FLOATS = 2048 };

/* A thread's part of the work. */
struct part {
    const struct family *family;
    const struct pointwise *work;
    struct span rows, columns;
};

static struct part share_rows(const struct loraprof_context *context, const struct pointwise *work)
{
    return (struct part){family_of(context->settings.isa),
                         work,
                         tiling_share(context, work->rows),
                         {0, work->columns}};
}

/* Few rows are split by columns, so that threads do not all compute every column's deviation. */
static struct part share_either(const struct loraprof_context *context,
                                const struct pointwise *work)
{
    enum { FEWEST_ROWS = 16 };
    struct part part = share_rows(context, work);
    if (work->rows < FEWEST_ROWS * context->thread_count) {
        part.rows = (struct span){0, work->rows};
        part.columns = tiling_share_floats(context, work->columns);
    }
    return part;
}

static void map_columns(const struct part *part, enum map_kind kind, const struct map *map)
{
    part->family->maps[kind](map, part->columns.first, part->columns.end);
}

/* `out` and the first input move on to the row. The other inputs are the same for every row. */
static void map_row(const struct part *part, enum map_kind kind, struct map *map,
                    const float *source, size_t row)
{
    map->out = part->work->out + row * part->work->columns;
    map->in[0] = source + row * part->work->columns;
    map_columns(part, kind, map);
}

static void map_rows(const struct part *part, enum map_kind kind, struct map *map)
{
    const float *const source = map->in[0];
    for (size_t row = part->rows.first; row < part->rows.end; row++)
        map_row(part, kind, map, source, row);
}

static void scale_then_shift(const struct part *part)
{
    const struct pointwise *const work = part->work;
    map_rows(part, MAP_MULTIPLY, &(struct map){.in = {work->out, work->gamma}});
    map_rows(part, MAP_ADD, &(struct map){.in = {work->out, work->beta}});
}

void norms_batch_fused(const struct loraprof_context *context, const struct pointwise *work)
{
    const struct part part = share_either(context, work);
    float *const gains = context->scratch;
    if (work->rows == 1) {
        map_rows(
            &part, MAP_BATCH_NORM,
            &(struct map){.in = {work->x, work->mean, work->variance, work->gamma, work->beta}});
        return;
    }
    map_columns(&part, MAP_GAIN, &(struct map){gains, .in = {work->variance, work->gamma}});
    map_rows(&part, MAP_NORM_BY_GAIN,
             &(struct map){.in = {work->x, work->mean, gains, work->beta}});
}

void norms_batch_separate(const struct loraprof_context *context, const struct pointwise *work)
{
    const struct part part = share_either(context, work);
    float *const inverses = context->scratch;
    map_rows(&part, MAP_SUBTRACT, &(struct map){.in = {work->x, work->mean}});
    map_columns(&part, MAP_INVERSE_DEVIATION, &(struct map){inverses, .in = {work->variance}});
    map_rows(&part, MAP_MULTIPLY, &(struct map){.in = {work->out, inverses}});
    scale_then_shift(&part);
}

static float inverse_deviation(double variance)
{
    return 1 / sqrtf((float)variance + NORM_EPSILON);
}

/* One pass over the row: each run gets its own mean and variance, and these are then pooled. */
static void set_row_statistics(const struct family *family, const float *x, size_t count,
                               struct map *map)
{
    double mean = 0, squares = 0;
    for (size_t done = 0; done < count; done += RUN_FLOATS) {
        const size_t run = size_min(RUN_FLOATS, count - done);
        const float run_mean = family->sum(x + done, run) / (float)run;
        const double gap = (double)run_mean - mean, weight = (double)run / (double)(done + run);
        squares += (double)family->sum_squares_about(x + done, run, run_mean) +
                   gap * gap * weight * (double)done;
        mean += gap * weight;
    }
    map->shift = (float)-mean;
    map->factor = inverse_deviation(squares / (double)count);
}

void norms_layer_fused(const struct loraprof_context *context, const struct pointwise *work)
{
    const struct part part = share_rows(context, work);
    struct map map = {.in = {NULL, work->gamma, work->beta}};
    for (size_t row = part.rows.first; row < part.rows.end; row++) {
        set_row_statistics(part.family, work->x + row * work->columns, work->columns, &map);
        map_row(&part, MAP_LAYER_NORM, &map, work->x, row);
    }
}

static double row_average(const struct part *part, const float *source, size_t row, bool of_squares)
{
    const size_t count = part->work->columns;
    const float *const x = source + row * count;
    double total = 0;
    for (size_t done = 0; done < count; done += RUN_FLOATS) {
        const size_t run = size_min(RUN_FLOATS, count - done);
        total += (double)(of_squares ? part->family->sum_squares_about(x + done, run, 0)
                                     : part->family->sum(x + done, run));
    }
    return total / (double)count;
}

void norms_layer_separate(const struct loraprof_context *context, const struct pointwise *work)
{
    const struct part part = share_rows(context, work);
    float *const of_row = context->scratch;
    struct map map = {0};
    for (size_t row = part.rows.first; row < part.rows.end; row++)
        of_row[row] = (float)row_average(&part, work->x, row, false);
    for (size_t row = part.rows.first; row < part.rows.end; row++) {
        map.shift = -of_row[row];
        map_row(&part, MAP_SHIFT, &map, work->x, row);
    }
    for (size_t row = part.rows.first; row < part.rows.end; row++)
        of_row[row] = inverse_deviation(row_average(&part, work->out, row, true));
    for (size_t row = part.rows.first; row < part.rows.end; row++) {
        map.factor = of_row[row];
        map_row(&part, MAP_SCALE, &map, work->out, row);
    }
    scale_then_shift(&part);
}
