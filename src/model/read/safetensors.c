/* Reads the header of a safetensors file. */
#include "model/read/tensor_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/json_file.h"

enum { LENGTH_BYTES = 8 };

/* JSON numbers are read as doubles, which are exact up to this. */
#define MAX_NUMBER ((size_t)1 << 53)

static const char metadata_key[] = "__metadata__";

static const struct dtype_row {
    const char *name, *lower_name;
    size_t bits;
    enum stored_type type;
} dtypes[] = {
    {"F32", "f32", 32, STORED_F32},
    {"F16", "f16", 16, STORED_F16},
    {"BF16", "bf16", 16, STORED_BF16},
    {"F64", "f64", 64, STORED_F64},
    {"I32", "i32", 32, STORED_I32},
    {"I64", "i64", 64, STORED_I64},
    {"BOOL", "bool", 8, STORED_OTHER},
    {"U8", "u8", 8, STORED_OTHER},
    {"I8", "i8", 8, STORED_OTHER},
    {"U16", "u16", 16, STORED_OTHER},
    {"I16", "i16", 16, STORED_OTHER},
    {"U32", "u32", 32, STORED_OTHER},
    {"U64", "u64", 64, STORED_OTHER},
    {"C64", "c64", 64, STORED_OTHER},
    {"F4", "f4", 4, STORED_OTHER},
    {"F6_E2M3", "f6_e2m3", 6, STORED_OTHER},
    {"F6_E3M2", "f6_e3m2", 6, STORED_OTHER},
    {"F8_E4M3", "f8_e4m3", 8, STORED_OTHER},
    {"F8_E5M2", "f8_e5m2", 8, STORED_OTHER},
    {"F8_E8M0", "f8_e8m0", 8, STORED_OTHER},
    {"F8_E4M3FNUZ", "f8_e4m3fnuz", 8, STORED_OTHER},
    {"F8_E5M2FNUZ", "f8_e5m2fnuz", 8, STORED_OTHER},
};

static const struct dtype_row *find_dtype(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(dtypes); i++)
        if (strcmp(name, dtypes[i].name) == 0)
            return &dtypes[i];
    return NULL;
}

static bool read_numbers(const json_t *entry, const char *key, size_t fewest, size_t most,
                         size_t *numbers, struct error *error)
{
    const json_t *const list = json_object_get(entry, key);
    if (!json_is_array(list) || json_array_size(list) < fewest || json_array_size(list) > most)
        return FAIL(error, "%s must be a list of %s%zu numbers", key, fewest < most ? "up to " : "",
                    most);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *const number = json_array_get(list, i);
        if (json_number_value(number) > (double)MAX_NUMBER)
            return FAIL(error, "%.3g in its %s overflows any file's size",
                        json_number_value(number), key);
        if (!json_file_size(number, key, 0, MAX_NUMBER, &numbers[i], error))
            return false;
    }
    return true;
}

static bool read_entry(const struct tensor_file *file, const json_t *entry, size_t data_offset,
                       struct tensor *tensor, struct error *error)
{
    const char *const type_name = json_string_value(json_object_get(entry, "dtype"));
    const struct dtype_row *const dtype = find_dtype(type_name);
    size_t range[2] = {0};
    if (!dtype)
        return FAIL(error, "%.100s has the unknown dtype '%.20s': save it as F32, F16 or BF16",
                    tensor->name, type_name ? type_name : "");
    if (!read_numbers(entry, "shape", 0, MAX_TENSOR_DIMS, tensor->shape, error) ||
        !read_numbers(entry, "data_offsets", 2, 2, range, error))
        return FAIL(error, "the entry of %.100s is damaged: %s", tensor->name, error->message);
    tensor->dims = json_array_size(json_object_get(entry, "shape"));
    tensor->location =
        (struct tensor_location){.offset = data_offset + range[0], .type = dtype->type};
    tensor->type_name = dtype->lower_name;
    if (!tensor_file_place(file, tensor, 1, dtype->bits, error))
        return false;
    return range[0] + tensor->bytes == range[1] ||
           FAIL(error,
                "the offsets of %.100s, %zu to %zu, %s: the header is damaged; download it again",
                tensor->name, range[0], range[1],
                data_offset + range[1] > file->input.bytes ? "end outside the file"
                                                           : "do not fit its shape and type");
}

static bool read_entries(struct tensor_file *file, json_t *header, size_t data_offset,
                         struct error *error)
{
    if (!tensor_file_reserve(file, json_object_size(header), error))
        return false;
    size_t end = data_offset;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *const name = json_object_iter_key(at);
        if (strcmp(name, metadata_key) == 0)
            continue;
        struct tensor *const tensor = &file->tensors[file->count++];
        if (!tensor_set_name(tensor, name, strlen(name), error) ||
            !read_entry(file, json_object_iter_value(at), data_offset, tensor, error))
            return false;
        end = size_add(end, tensor->bytes);
    }
    return end <= file->input.bytes ||
           FAIL(error, "its tensors' offsets overlap: the header is damaged; download it again");
}

static bool read_settings(struct tensor_file *file, const json_t *header, struct error *error)
{
    const char *const text = json_string_value(
        json_object_get(json_object_get(header, metadata_key), "lora_adapter_metadata"));
    if (!text)
        return true;
    file->settings = json_file_parse(text, error);
    return file->settings || FAIL(error, "in lora_adapter_metadata: %s", error->message);
}

static json_t *parse_header(struct input_file *input, size_t length, struct error *error)
{
    char *const text = error_calloc(length + 1, error);
    json_t *header = NULL;
    if (text && input_file_read(input, LENGTH_BYTES, text, length, error)) {
        header = json_file_parse(text, error);
        if (!header && errno != ENOMEM)
            error_format(error, "its header is damaged: %s", error->message);
    }
    free(text);
    return header;
}

bool safetensors_read_header(struct tensor_file *file, struct error *error)
{
    const size_t length = input_file_number(file->input.start, LENGTH_BYTES);
    if (!input_file_holds(&file->input, 0, LENGTH_BYTES, error))
        return false;
    if (length > MAX_HEADER_BYTES)
        return FAIL(error,
                    "its header claims %zu bytes, over the limit of %d: it is damaged, or not a "
                    "safetensors file",
                    length, MAX_HEADER_BYTES);
    if (!input_file_holds(&file->input, LENGTH_BYTES, length, error))
        return false;
    json_t *const header = parse_header(&file->input, length, error);
    const bool ok = header && read_entries(file, header, LENGTH_BYTES + length, error) &&
                    read_settings(file, header, error);
    json_decref(header);
    return ok;
}
