/*
 * Module names. A generic name has N and E in place of the block and expert numbers:
 * layers.N.mlp.up_proj stands for layers.3.mlp.up_proj and the rest.
 */
#ifndef MODEL_MODULE_NAME_H
#define MODEL_MODULE_NAME_H

#include "model/architecture.h"

struct module_name {
    char text[MODULE_NAME_SIZE];
};

struct module_place {
    const struct model_layer *layer; /* NULL if the model has none of that name */
    size_t block, expert;            /* 0 where the name has no such number */
};

struct module_name module_name_at(const char *generic, size_t block, size_t expert);

struct numbered_name {
    struct module_name generic;
    size_t block, expert; /* 0 where the name has no such number */
    bool has_block, has_expert;
};

/* The reverse of module_name_at(). Other numbers stay, as T5's do: block.N.layer.0. */
struct numbered_name module_name_split(const char *name);

/* What follows the last dot, or the whole name if it has none. */
const char *module_name_last_word(const char *name);

/* Whether the name is `ending`, or ends with it after a dot. */
bool module_name_ends_with(const char *name, const char *ending);

/* Returns the name unchanged if the renaming does not apply to it. */
struct module_name module_name_renamed(const char *name, const struct renaming *renaming);

/* For a module of an unknown model: its generic name, and the role that its name suggests. */
struct module_name module_name_generic(const char *name);
enum layer_role module_name_role(const char *name);

/*
 * Finds the layer whose generic name shares the longest ending with `name`, word by word. Only
 * endings are compared because each tool adds its own prefix, and '_' counts as '.' because kohya
 * uses it. Of layers with the same name it prefers the one in that block, but the block and expert
 * numbers are not checked.
 */
struct module_place module_name_find(const struct model *model, const char *name,
                                     enum naming naming);

#endif
