#include "model/read/tensor_file.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"

bool tensor_file_reserve(struct tensor_file *file, size_t count, struct error *error)
{
    if (count > MAX_TENSORS)
        return FAIL(error, "it lists %zu tensors: the limit is %d", count, MAX_TENSORS);
    file->tensors = error_calloc(size_max(count, 1) * sizeof *file->tensors, error);
    return file->tensors;
}

bool tensor_set_name(struct tensor *tensor, const char *name, size_t length, struct error *error)
{
    if (length >= sizeof tensor->name)
        return FAIL(error, "the name of tensor %.40s... has %zu bytes: the limit is %zu", name,
                    length, sizeof tensor->name - 1);
    text_copy(tensor->name, sizeof tensor->name, name);
    text_sanitize(tensor->name);
    return true;
}

size_t tensor_elements(const struct tensor *tensor)
{
    size_t elements = 1;
    for (size_t i = 0; i < tensor->dims; i++)
        elements = size_multiply(elements, tensor->shape[i]);
    return elements;
}

bool tensor_file_place(const struct tensor_file *file, struct tensor *tensor, size_t element_bits,
                       struct error *error)
{
    const size_t bits = size_multiply(tensor_elements(tensor), element_bits);
    tensor->bytes = bits / 8 + (bits % 8 > 0);
    if (bits == SIZE_MAX)
        return FAIL(error, "the size of %.100s overflows: the header is damaged; download it again",
                    tensor->name);
    return input_file_holds(&file->input, tensor->location.offset, tensor->bytes, error) ||
           FAIL(error, "%.100s has offsets outside the file, so %s", tensor->name, error->message);
}

void tensor_file_close(struct tensor_file *file)
{
    input_file_close(&file->input);
    free(file->tensors);
    json_decref(file->settings);
    *file = (struct tensor_file){0};
}
