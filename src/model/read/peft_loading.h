/* Checks whether PeftModel.from_pretrained would load an adapter's tensors. Errors name no file. */
#ifndef MODEL_READ_PEFT_LOADING_H
#define MODEL_READ_PEFT_LOADING_H

#include "model/module_name.h"
#include "model/read/adapter_config.h"
#include "model/read/tensor_pairs.h"

/* Modules of which PEFT would skip something. */
struct skipped {
    size_t count;
    struct error first; /* the first one's key, and the fix */
};

struct peft_loading {
    bool is_on;                    /* false for a file that PEFT does not open */
    struct adapter_config *config; /* may be zeroed */
    const struct model *model;     /* may have no layers */
    size_t pairs;
    struct skipped misnamed, untargeted, magnitudes;
};

/* Both fail where PEFT would. */
bool peft_loading_check_pair(struct peft_loading *loading, const struct tensor_pair *pair,
                             struct module_place place, struct error *error);

/* Call it after the last pair. It adds to the adapter's warning what PEFT would skip. */
bool peft_loading_finish(const struct peft_loading *loading, const struct tensor_file *file,
                         struct adapter *adapter, struct error *error);

#endif
