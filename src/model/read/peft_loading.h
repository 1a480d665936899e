/* What PeftModel.from_pretrained would make of an adapter's tensors. Errors name no file. */
#ifndef MODEL_READ_PEFT_LOADING_H
#define MODEL_READ_PEFT_LOADING_H

#include "model/module_name.h"
#include "model/read/adapter_config.h"
#include "model/read/tensor_pairs.h"

/* Modules of which PEFT would skip something. */
struct skipped {
    size_t count;
    struct error first; /* its key, and the fix */
};

struct peft_loading {
    bool is_on;                    /* otherwise the file is not one that PEFT opens */
    struct adapter_config *config; /* may be zeroed */
    const struct model *model;     /* may have no layers */
    size_t pairs;
    struct skipped misnamed, unchosen, magnitudes;
};

/* Both fail where PEFT would. */
bool peft_loading_take(struct peft_loading *loading, const struct tensor_pair *pair,
                       struct module_place place, struct error *error);

/* Warns the adapter, which has all its modules, of what PEFT would skip. */
bool peft_loading_finish(const struct peft_loading *loading, const struct tensor_file *file,
                         struct adapter *adapter, struct error *error);

#endif
