/* Which of PEFT's kinds of LoRA are read, and which settings PEFT itself refuses. */
#ifndef MODEL_READ_PEFT_VARIANTS_H
#define MODEL_READ_PEFT_VARIANTS_H

#include <jansson.h>

#include "model/adapter.h"

/* Each takes PEFT's adapter_config.json. The error is for input_file_add_path(). */
bool peft_variants_check(const json_t *config, struct error *error);

/* Records why the adapter cannot be merged, or needs other base weights. Add its modules first. */
void peft_variants_note(const json_t *config, const struct model *model, struct adapter *adapter);

#endif
