#include "model/read/matrix_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

bool matrix_layout_of(const struct checkpoint *checkpoint, const struct tensor *tensor, size_t in,
                      size_t out, struct matrix_layout *layout, struct error *error)
{
    const char *const path = checkpoint->shards[tensor->shard].text;
    const struct block_type *const type = block_type_named(tensor->type_name);
    *layout = (struct matrix_layout){
        in, out, .parts = {{path, type, tensor->location.offset, out, .rows = out}}};
    if (!type || !type->decode)
        error_format(error, "%.100s is stored as %s, whose values are not read", tensor->name,
                     tensor->type_name);
    else if (tensor_elements(tensor) != size_multiply(in, out) || in % type->block_elements != 0)
        error_format(error, "%.100s has %zu values, where the model's sizes give %zu", tensor->name,
                     tensor_elements(tensor), size_multiply(in, out));
    else
        return true;
    return input_file_add_path(path, error);
}

/* `first` and `count` are in values, and make whole blocks. */
static bool read_values(const struct matrix_part *part, FILE *stream, size_t first, size_t count,
                        float *values, struct error *error)
{
    unsigned char bytes[64 * KIB];
    const struct block_type *const type = part->type;
    size_t offset = part->offset + first / type->block_elements * type->block_bytes;
    for (size_t left = count / type->block_elements; left > 0;) {
        const size_t blocks = size_min(left, sizeof bytes / type->block_bytes);
        const size_t wanted = blocks * type->block_bytes;
        const ssize_t got = pread(fileno(stream), bytes, wanted, (off_t)offset);
        if (got != (ssize_t)wanted) {
            error_format(error, "it cannot be read (%s): check the disk, or download it again",
                         got < 0 ? strerror(errno) : "it has become shorter");
            return input_file_add_path(part->path, error);
        }
        type->decode(bytes, blocks, values);
        values += blocks * type->block_elements;
        offset += wanted;
        left -= blocks;
    }
    return true;
}

bool matrix_reader_open(struct matrix_reader *reader, const struct matrix_layout *layout,
                        struct error *error)
{
    *reader = (struct matrix_reader){.layout = *layout};
    for (size_t i = 0; i < COUNT_OF(layout->parts) && layout->parts[i].rows > 0; i++) {
        const struct matrix_part *const part = &layout->parts[i];
        const size_t count = part->stored_rows * layout->in;
        struct input_file file;
        if (!input_file_open(part->path, &file, error))
            return input_file_add_path(part->path, error);
        reader->streams[i] = file.stream;
        if (!part->is_transposed)
            continue;
        reader->transposed[i] = error_calloc(count * sizeof(float), error);
        if (!reader->transposed[i] ||
            !read_values(part, file.stream, 0, count, reader->transposed[i], error))
            return false;
    }
    return true;
}

void matrix_reader_close(struct matrix_reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(reader->streams); i++) {
        if (reader->streams[i])
            fclose(reader->streams[i]);
        free(reader->transposed[i]);
    }
    *reader = (struct matrix_reader){.streams = {NULL}};
}

static void gather(const float *transposed, size_t in, size_t stored_rows, size_t count,
                   float *rows)
{
    enum { TILE = 16 };
    for (size_t tile = 0; tile < in; tile += TILE)
        for (size_t row = 0; row < count; row++)
            for (size_t column = tile; column < size_min(tile + TILE, in); column++)
                rows[row * in + column] = transposed[column * stored_rows + row];
}

bool matrix_reader_read(const struct matrix_reader *reader, size_t first, size_t count, float *rows,
                        struct error *error)
{
    const struct matrix_layout *const layout = &reader->layout;
    for (size_t done = 0, run; done < count; done += run) {
        size_t row = row_order_stored(layout->order, first + done);
        const size_t index = row >= layout->parts[0].rows;
        const struct matrix_part *const part = &layout->parts[index];
        float *const to = rows + done * layout->in;
        row -= index * layout->parts[0].rows;
        run = layout->order.kind == ROWS_IN_ORDER ? size_min(count - done, part->rows - row) : 1;
        row += part->first_row;
        if (reader->transposed[index])
            gather(reader->transposed[index] + row, layout->in, part->stored_rows, run, to);
        else if (!read_values(part, reader->streams[index], row * layout->in, run * layout->in, to,
                              error))
            return false;
    }
    return true;
}

bool matrix_read_whole(const struct matrix_layout *layout, float *rows, struct error *error)
{
    struct matrix_reader reader;
    const bool is_read = matrix_reader_open(&reader, layout, error) &&
                         matrix_reader_read(&reader, 0, layout->out, rows, error);
    matrix_reader_close(&reader);
    return is_read;
}
