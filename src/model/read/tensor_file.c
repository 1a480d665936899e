#include "model/read/tensor_file.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"

enum file_kind file_kind_by_name(const char *name)
{
    static const struct {
        const char *glob;
        enum file_kind kind;
    } kinds[] = {
        {"*.safetensors", FILE_SAFETENSORS},
        {"*.gguf", FILE_GGUF},
        {"*.@(bin|pt|pth|ckpt|pkl)", FILE_PICKLE},
        {"*.npz", FILE_NUMPY},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (fnmatch(kinds[i].glob, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return kinds[i].kind;
    return FILE_TEXT;
}

enum file_kind file_kind_of(const char *path, const struct input_file *input)
{
    const char *const start = input->start;
    const enum file_kind named = file_kind_by_name(path);
    if (text_starts_with(start, "GGUF"))
        return FILE_GGUF;
    if (input_file_number(start + 4, 4) == 0 && start[8] == '{')
        return FILE_SAFETENSORS;
    const bool is_pickle = start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 && start[2] != 0;
    return named != FILE_NUMPY && (is_pickle || text_starts_with(start, "PK\3\4")) ? FILE_PICKLE
                                                                                   : named;
}

bool tensor_file_open(const char *path, struct tensor_file *file, struct error *error)
{
    *file = (struct tensor_file){0};
    if (!input_file_open(path, &file->input, error))
        return false;
    switch (file_kind_of(path, &file->input)) {
    case FILE_GGUF:
        return gguf_read_header(file, error);
    case FILE_PICKLE:
        return FAIL(
            error,
            "this is a pickle, which can run code and is never loaded: convert it in Python with "
            "safetensors.torch.save_file(torch.load(FILE, weights_only=True), "
            "'adapter_model.safetensors')");
    case FILE_NUMPY:
        return FAIL(error,
                    "this is a NumPy archive: convert it in Python with "
                    "mlx.core.save_safetensors('adapters.safetensors', mlx.core.load(FILE))");
    default:
        return safetensors_read_header(file, error);
    }
}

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

bool tensor_file_place(const struct tensor_file *file, struct tensor *tensor, size_t block_elements,
                       size_t block_bits, struct error *error)
{
    const size_t elements = tensor_elements(tensor);
    const size_t bits = size_multiply(elements / block_elements, block_bits);
    tensor->bytes = bits / 8 + (bits % 8 > 0);
    if (elements == SIZE_MAX || bits == SIZE_MAX)
        return FAIL(error, "the size of %.100s overflows: the header is damaged; download it again",
                    tensor->name);
    if ((tensor->dims > 0 ? tensor->shape[tensor->dims - 1] : 1) % block_elements != 0)
        return FAIL(error,
                    "the rows of %.100s are not whole blocks of %s: the header is damaged; "
                    "download it again",
                    tensor->name, tensor->type_name);
    return input_file_holds(&file->input, tensor->location.offset, tensor->bytes, error) ||
           FAIL(error, "%.100s has offsets outside the file, so %s", tensor->name, error->message);
}

void tensor_file_close(struct tensor_file *file)
{
    input_file_close(&file->input);
    free(file->tensors);
    json_decref(file->settings);
    json_decref(file->metadata);
    *file = (struct tensor_file){0};
}
