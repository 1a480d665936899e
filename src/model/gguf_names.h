/* llama.cpp's names for the modules of architectures that have no family here. */
#ifndef MODEL_GGUF_NAMES_H
#define MODEL_GGUF_NAMES_H

#include "model/module_name.h"

/* From a generic name in transformers, as "blk.N.attn_q". Empty if it is not known. */
struct module_name gguf_name_of(const char *generic);

/* Whether llama.cpp's converter may split the layer, join it to another, or leave it out. */
bool gguf_name_is_dropped(const char *generic);

/* A layer's place in the usual order of a block: query, key, value, and so on. */
size_t gguf_name_order(const char *gguf_module);

/* Gives each name in turn that transformers may have for a GGUF's module. `next` starts at 0. */
bool gguf_name_next_origin(struct module_place place, size_t *next, struct module_name *name);

#endif
