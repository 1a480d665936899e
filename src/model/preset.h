/* Popular models, by the sizes in their published configs. */
#ifndef MODEL_PRESET_H
#define MODEL_PRESET_H

#include "model/model.h"

extern const size_t preset_count;

const char *preset_name(size_t index);
void preset_build(size_t index, struct model *model);

/* Finds a name, ignoring case. On failure, the index is that of the nearest name. */
bool preset_find(const char *name, size_t *index);

#endif
