/* Compares models and adapters with the tables of what transformers and PEFT build. */
#ifndef SUPPORT_EXPECTED_H
#define SUPPORT_EXPECTED_H

#include "model/model.h"

/* The name of a public config, and the preset of the same model or NULL. */
extern const char *const known_models[12][2];

/* `table` is the text of expected_layers.tsv. */
void assert_rows(const char *table, const char *name, const struct model *model);

/*
 * Checks the adapters in expected_adapters.tsv whose paths under `root` begin with `start`. With a
 * scratch folder, each config is copied there and read without its tensors.
 */
void assert_peft_agrees(const char *root, const char *start, const char *scratch);

#endif
