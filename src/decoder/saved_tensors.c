#include "decoder/saved_tensors.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"

static bool belongs_to_pair(const struct adapter *adapter, const struct tensor *tensor)
{
    const size_t offset = tensor->location.offset;
    for (size_t i = 0; i < adapter->pair_count; i++) {
        const struct adapter_module *const pair = &adapter->pairs[i];
        if (pair->a.offset == offset || pair->b.offset == offset ||
            pair->magnitudes.offset == offset)
            return true;
    }
    return module_name_ends_with(tensor->name, "alpha");
}

bool saved_tensors_open(const struct adapter *adapter, struct saved_tensors *saved,
                        struct error *error)
{
    static const struct renaming wrappers[] = {
        {".base_layer.", "."}, {".modules_to_save.", "."}, {".default.", "."}};
    struct checkpoint *const checkpoint = &saved->checkpoint;
    *saved = (struct saved_tensors){.count = 0};
    if (!checkpoint_open(adapter->file.text, checkpoint, error))
        return false;
    saved->list = error_calloc(checkpoint->count * sizeof *saved->list, error);
    for (size_t i = 0; saved->list && i < checkpoint->count; i++) {
        const struct tensor *const tensor = &checkpoint->tensors[i];
        if (belongs_to_pair(adapter, tensor))
            continue;
        struct saved_tensor *const own = &saved->list[saved->count++];
        own->tensor = tensor;
        text_copy(own->name.text, sizeof own->name.text, tensor->name);
        for (size_t j = 0; j < COUNT_OF(wrappers); j++)
            own->name = module_name_renamed(own->name.text, &wrappers[j]);
    }
    return saved->list;
}

void saved_tensors_close(struct saved_tensors *saved)
{
    checkpoint_close(&saved->checkpoint);
    free(saved->list);
    *saved = (struct saved_tensors){.count = 0};
}

const struct tensor *saved_tensors_take(struct saved_tensors *saved, const char *module,
                                        const char *ending)
{
    struct module_name name;
    text_format(name.text, sizeof name.text, "%s%s", module, ending);
    for (size_t i = 0; i < saved->count; i++) {
        if (module_name_ends_with(saved->list[i].name.text, name.text)) {
            saved->list[i].is_taken = true;
            return saved->list[i].tensor;
        }
    }
    return NULL;
}

bool saved_tensors_check_taken(const struct saved_tensors *saved, struct error *error)
{
    for (size_t i = 0; i < saved->count; i++)
        if (!saved->list[i].is_taken)
            return FAIL(error, "the adapter also has %.120s, which the decoder does not apply",
                        saved->list[i].tensor->name);
    return true;
}
