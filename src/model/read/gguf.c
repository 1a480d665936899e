/* Reads the header of a GGUF file. */
#include "model/read/tensor_file.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/block_types.h"
#include "model/read/tensor_values.h"

enum { TYPE_U32 = 4, TYPE_F32 = 6, TYPE_STRING = 8, TYPE_ARRAY = 9, TYPE_F64 = 12 };
enum { MAX_DIMS = 4, MAX_KEYS = 65536, MAX_VALUES = 4000000, TEXT_SIZE = 256 };

/* By type. Strings and arrays state their own lengths. */
static const size_t value_bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

/* After the first failure, every read gives 0 and the error stays. */
struct reader {
    struct tensor_file *file;
    size_t offset, values;
    bool failed;
    struct error *error;
};

#define REFUSE(reader, ...)                                                                        \
    ((reader)->failed = (reader)->failed || !FAIL((reader)->error, __VA_ARGS__))

/* Advances by `bytes`, and copies the first `kept` of them to the buffer. */
static void read_bytes(struct reader *reader, size_t bytes, void *buffer, size_t kept)
{
    struct input_file *const input = &reader->file->input;
    reader->failed =
        reader->failed || !input_file_holds(input, reader->offset, bytes, reader->error) ||
        (kept > 0 && !input_file_read(input, reader->offset, buffer, kept, reader->error));
    reader->offset = size_add(reader->offset, bytes);
    if (reader->offset > MAX_HEADER_BYTES)
        REFUSE(reader, "its header is over the limit of %d bytes", MAX_HEADER_BYTES);
}

static size_t read_number(struct reader *reader, size_t bytes)
{
    unsigned char stored[8] = {0};
    read_bytes(reader, bytes, stored, bytes);
    return reader->failed ? 0 : input_file_number(stored, bytes);
}

/* Truncates what does not fit, and returns the full length. */
static size_t read_string(struct reader *reader, char text[TEXT_SIZE])
{
    const size_t length = read_number(reader, 8);
    memset(text, 0, TEXT_SIZE);
    read_bytes(reader, length, text, size_min(length, TEXT_SIZE - 1));
    return length;
}

static void skip_value(struct reader *reader, size_t type)
{
    size_t count = 1;
    if (type == TYPE_ARRAY) {
        type = read_number(reader, 4);
        count = read_number(reader, 8);
    }
    reader->values = size_add(reader->values, type == TYPE_STRING ? count : 1);
    if (type >= COUNT_OF(value_bytes))
        REFUSE(reader, "a value has the unknown type %zu: the header is damaged", type);
    else if (type == TYPE_ARRAY)
        REFUSE(reader, "its header has nested arrays, which llama.cpp does not read either");
    else if (reader->values > MAX_VALUES)
        REFUSE(reader, "its header has over %d values: that is the limit", MAX_VALUES);
    else if (type != TYPE_STRING)
        read_bytes(reader, size_multiply(count, value_bytes[type]), NULL, 0);
    char text[TEXT_SIZE];
    for (size_t i = 0; type == TYPE_STRING && i < count && !reader->failed; i++)
        read_string(reader, text);
}

static void check_value_type(struct reader *reader, const char *key, size_t type)
{
    static const struct {
        const char *key;
        size_t type;
    } fixed[] = {{"general.type", TYPE_STRING},
                 {"adapter.type", TYPE_STRING},
                 {"general.alignment", TYPE_U32},
                 {"adapter.lora.alpha", TYPE_F32}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(key, fixed[i].key) == 0 && type != fixed[i].type)
            REFUSE(reader, "%s has the value type %zu, not %zu: convert it to GGUF again", key,
                   type, fixed[i].type);
}

/* No key that is used can be negative, so every integer is read as unsigned. */
static double read_real(struct reader *reader, size_t type)
{
    const size_t bits = read_number(reader, value_bytes[type]);
    if (type == TYPE_F32 || type == TYPE_F64)
        return tensor_values_decode(bits, type == TYPE_F32 ? STORED_F32 : STORED_F64);
    return (double)bits;
}

/* Arrays are skipped, and so are numbers that are not finite, which JSON cannot hold. */
static void read_metadata_entry(struct reader *reader)
{
    char key[TEXT_SIZE], text[TEXT_SIZE];
    read_string(reader, key);
    const size_t type = read_number(reader, 4);
    check_value_type(reader, key, type);
    if (type == TYPE_STRING) {
        read_string(reader, text);
        text_sanitize(text);
        json_object_set_new_nocheck(reader->file->metadata, key, json_string_nocheck(text));
    } else if (type < COUNT_OF(value_bytes) && type != TYPE_ARRAY) {
        const double value = read_real(reader, type);
        json_object_set_new_nocheck(reader->file->metadata, key, json_real(value));
        if (strcmp(key, "adapter.lora.alpha") == 0)
            reader->file->alpha = value;
    } else {
        skip_value(reader, type);
    }
}

/* Returns the alignment of the tensors' data. */
static size_t read_metadata(struct reader *reader, size_t count)
{
    if (count > MAX_KEYS)
        REFUSE(reader, "its header claims %zu values: the limit is %d", count, MAX_KEYS);
    for (size_t i = 0; i < count && !reader->failed; i++)
        read_metadata_entry(reader);
    const json_t *const stated = json_object_get(reader->file->metadata, "general.alignment");
    const size_t alignment = stated && !reader->failed ? (size_t)json_number_value(stated) : 32;
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        REFUSE(reader,
               "general.alignment is %zu, which is not a power of two: the header is damaged",
               alignment);
    return alignment;
}

const char *gguf_text(const json_t *metadata, const char *key)
{
    const char *const text = json_string_value(json_object_get(metadata, key));
    return text ? text : "";
}

/* The offset is still relative to the data section, and `bytes` holds the number of the type. */
static void read_tensor(struct reader *reader, struct tensor *tensor)
{
    char name[TEXT_SIZE];
    const size_t length = read_string(reader, name);
    reader->failed = reader->failed || !tensor_set_name(tensor, name, length, reader->error);
    const size_t dims = read_number(reader, 4);
    if (dims > MAX_DIMS)
        REFUSE(reader, "%.100s has %zu dimensions, and GGUF allows %d: the header is damaged", name,
               dims, MAX_DIMS);
    tensor->dims = size_min(dims, MAX_DIMS);
    for (size_t i = tensor->dims; i > 0; i--)
        tensor->shape[i - 1] = read_number(reader, 8);
    const size_t type = read_number(reader, 4), offset = read_number(reader, 8);
    const struct block_type *const known = block_type_numbered(type);
    if (strcmp(gguf_text(reader->file->metadata, "general.type"), "adapter") == 0 &&
        (!known || known->stored > STORED_BF16))
        REFUSE(reader,
               "%.100s has ggml's type %zu, not F32, F16 or BF16: convert the adapter with "
               "--outtype f16",
               name, type);
    else if (!known)
        REFUSE(reader,
               "%.100s has the unknown type %zu: give the model in one of llama.cpp's usual types, "
               "such as Q4_K_M or Q8_0",
               name, type);
    tensor->location.offset = offset;
    tensor->bytes = type;
}

static bool place_tensors(const struct reader *reader, size_t alignment)
{
    const size_t data_offset = size_round_up(reader->offset, alignment);
    for (size_t i = 0; i < reader->file->count; i++) {
        struct tensor *const tensor = &reader->file->tensors[i];
        const struct block_type *const type = block_type_numbered(tensor->bytes);
        tensor->location = (struct tensor_location){
            .offset = size_add(data_offset, tensor->location.offset), .type = type->stored};
        tensor->type_name = type->name;
        if (!tensor_file_place(reader->file, tensor, type->block_elements, 8 * type->block_bytes,
                               reader->error))
            return false;
    }
    return true;
}

bool gguf_read_header(struct tensor_file *file, struct error *error)
{
    struct reader reader = {.file = file, .offset = strlen("GGUF"), .error = error};
    if (!text_starts_with(file->input.start, "GGUF"))
        return FAIL(error, "it does not start with GGUF: it is damaged, or another kind of file");
    file->is_gguf = true;
    file->metadata = json_object();
    const size_t version = read_number(&reader, 4);
    if (version != 2 && version != 3)
        REFUSE(&reader, "its GGUF version is %zu: only 2 and 3, in little-endian order, are read",
               version);
    const size_t count = read_number(&reader, 8);
    const size_t alignment = read_metadata(&reader, read_number(&reader, 8));
    if (reader.failed || !tensor_file_reserve(file, count, error))
        return false;
    while (file->count < count && !reader.failed)
        read_tensor(&reader, &file->tensors[file->count++]);
    return !reader.failed && place_tensors(&reader, alignment);
}
