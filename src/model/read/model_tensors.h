/* Lists a model's linear layers from its tensors, whatever its architecture. */
#ifndef MODEL_READ_MODEL_TENSORS_H
#define MODEL_READ_MODEL_TENSORS_H

#include "model/read/checkpoint.h"

enum tying { TYING_UNSTATED, TYING_NONE, TYING_HEAD };

/* What tensors cannot tell. Zeroed means that nothing is stated. */
struct model_facts {
    const json_t *config; /* its config.json, or NULL */
    size_t experts_per_token;
    size_t used_blocks; /* where later ones only draft further tokens */
    enum tying tying;   /* whether the token embedding is the head too, if no head is stored */
};

/*
 * Fills in a zeroed model's layers, its embedding, and the sizes that those show. The error names
 * no file.
 */
bool model_tensors_read(const struct checkpoint *checkpoint, const struct model_facts *facts,
                        struct model *model, struct error *error);

#endif
