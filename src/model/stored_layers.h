/* Gives the layers of a known family the types that its weights are stored in. */
#ifndef MODEL_STORED_LAYERS_H
#define MODEL_STORED_LAYERS_H

#include "base/error.h"
#include "model/model.h"

/*
 * `family` has the layers of its architecture, and `stored` those that the tensors show. A layer is
 * split where its blocks differ in type. If the two disagree, the error says how, and nothing is
 * changed. They may differ outside the blocks, as each class of a family has its own heads.
 */
bool stored_layers_apply(const struct model *stored, struct model *family, struct error *error);

#endif
