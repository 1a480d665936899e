#include "model/read/tensor_values.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/floats.h"
#include "base/sizes.h"
#include "model/read/block_types.h"

static const size_t type_bytes[] = {
    [STORED_F32] = 4, [STORED_F16] = 2, [STORED_BF16] = 2,  [STORED_F64] = 8,
    [STORED_I32] = 4, [STORED_I64] = 8, [STORED_OTHER] = 1,
};

double tensor_values_decode(uint64_t bits, enum stored_type type)
{
    float narrow;
    double wide;
    if (type <= STORED_BF16) {
        block_type_of_floats(type)->decode((const unsigned char *)&bits, 1, &narrow);
        return (double)narrow;
    }
    memcpy(&wide, &bits, sizeof wide);
    if (type == STORED_F64 || type == STORED_OTHER)
        return type == STORED_F64 ? wide : (double)NAN;
    return type == STORED_I32 ? (int32_t)bits : (double)(int64_t)bits;
}

bool tensor_values_read_scalar(struct input_file *file, struct tensor_location location,
                               double *value, struct error *error)
{
    unsigned char bytes[8];
    if (!input_file_read(file, location.offset, bytes, type_bytes[location.type], error))
        return false;
    *value =
        tensor_values_decode(input_file_number(bytes, type_bytes[location.type]), location.type);
    return true;
}

/* The offset of the next data in a sparse file. The stream's position is unchanged. */
static size_t skip_hole(const struct input_file *file, size_t offset)
{
    const int descriptor = fileno(file->stream);
    const off_t place = lseek(descriptor, 0, SEEK_CUR),
                data = lseek(descriptor, (off_t)offset, SEEK_DATA);
    const bool is_last_hole = data < 0 && errno == ENXIO;
    lseek(descriptor, place, SEEK_SET);
    if (data < 0)
        return is_last_hole ? file->bytes : offset;
    return (size_t)data;
}

static bool are_zeros(const unsigned char *chunk, size_t bytes, enum stored_type type)
{
    const size_t width = type_bytes[type];
    if (chunk[0] == 0 && memcmp(chunk, chunk + 1, bytes - 1) == 0)
        return true;
    for (size_t at = 0; at < bytes; at += width)
        if (tensor_values_decode(input_file_number(chunk + at, width), type) != 0)
            return false;
    return true;
}

bool tensor_values_are_zero(struct input_file *file, struct tensor_location location, size_t bytes,
                            bool *are_zero, struct error *error)
{
    enum { FIRST_READ_BYTES = 64 };
    unsigned char chunk[64 * KIB];
    const size_t width = type_bytes[location.type];
    *are_zero = true;
    for (size_t done = 0; done < bytes;) {
        const size_t step = size_min(bytes - done, done ? sizeof chunk : FIRST_READ_BYTES);
        if (!input_file_read(file, location.offset + done, chunk, step, error))
            return false;
        *are_zero = are_zeros(chunk, step, location.type);
        if (!*are_zero)
            break;
        done = (skip_hole(file, location.offset + done + step) - location.offset) / width * width;
    }
    return true;
}

bool tensor_values_are_finite(struct input_file *file, struct tensor_location location,
                              size_t bytes, bool *are_finite, struct error *error)
{
    unsigned char chunk[16 * KIB];
    float values[sizeof chunk / 2];
    *are_finite = true;
    for (size_t done = 0; location.type <= STORED_BF16 && *are_finite && done < bytes;
         done += sizeof chunk) {
        const size_t step = size_min(bytes - done, sizeof chunk);
        if (!input_file_read(file, location.offset + done, chunk, step, error))
            return false;
        block_type_of_floats(location.type)
            ->decode(chunk, step / type_bytes[location.type], values);
        *are_finite = floats_are_finite(values, step / type_bytes[location.type]);
    }
    return true;
}

/*
 * Gives rows x columns. A transposed matrix is stored as columns x rows. It is mapped, as one
 * expert's values may be spread over the whole of a stack.
 */
static bool read_matrix(struct input_file *file, struct tensor_location location, size_t rows,
                        size_t columns, bool is_transposed, float *values, struct error *error)
{
    const size_t width = type_bytes[location.type], count = rows * columns;
    const size_t step = (location.gap + 1) * width, bytes = (count - 1) * step + width;
    const size_t lead = location.offset % (size_t)sysconf(_SC_PAGESIZE);
    if (!input_file_holds(file, location.offset, bytes, error))
        return false;
    unsigned char *const map =
        mmap(NULL, lead + bytes, PROT_READ, MAP_PRIVATE | (location.gap ? 0 : MAP_POPULATE),
             fileno(file->stream), (off_t)(location.offset - lead));
    if (map == MAP_FAILED)
        return FAIL(error, "it cannot be mapped (%s): copy it to a local disk", strerror(errno));
    const struct block_type *const type = block_type_of_floats(location.type);
    if (location.gap == 0 && !is_transposed)
        type->decode(map + lead, count, values);
    else
        for (size_t i = 0; i < count; i++)
            type->decode(map + lead + i * step, 1,
                         &values[is_transposed ? i % rows * columns + i / rows : i]);
    munmap(map, lead + bytes);
    return true;
}

static bool refuse_module(const char *path, const struct adapter_module *module,
                          struct error *error)
{
    error_format(error, "%.100s: %s", module->module, error->message);
    return input_file_add_path(path, error);
}

bool tensor_values_read_as_stored(const char *path, const struct adapter_module *module, float *a,
                                  float *b, float *magnitudes, struct error *error)
{
    struct input_file file;
    if (!input_file_open(path, &file, error))
        return input_file_add_path(path, error);
    const bool is_read =
        read_matrix(&file, module->a, module->rank, module->in, module->is_transposed, a, error) &&
        read_matrix(&file, module->b, module->out, module->rank, module->is_transposed, b, error) &&
        (!magnitudes ||
         read_matrix(&file, module->magnitudes, module->out, 1, false, magnitudes, error));
    input_file_close(&file);
    return is_read || refuse_module(path, module, error);
}

bool tensor_values_refuse_not_finite(const char *path, const struct adapter_module *module,
                                     struct error *error)
{
    error_format(error, "it holds NaN or infinite values: use an earlier checkpoint");
    return refuse_module(path, module, error);
}

bool tensor_values_read_module(const char *path, const struct adapter_module *module, float *a,
                               float *b, struct error *error)
{
    return tensor_values_read_as_stored(path, module, a, b, NULL, error) &&
           ((floats_are_finite(a, module->rank * module->in) &&
             floats_are_finite(b, module->out * module->rank)) ||
            tensor_values_refuse_not_finite(path, module, error));
}
