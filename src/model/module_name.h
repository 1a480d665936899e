/* The names of modules: one in a file has numbers where its form has N and E. */
#ifndef MODEL_MODULE_NAME_H
#define MODEL_MODULE_NAME_H

#include "model/architecture.h"

struct module_name {
    char text[MODULE_NAME_SIZE];
};

struct module_place {
    const struct model_layer *layer; /* NULL if the model has none of that name */
    size_t block, expert;            /* 0 where the form has no such number */
};

struct module_name module_name_at(const char *form, size_t block, size_t expert);

struct module_name module_name_of_embedding(const struct model *model);

/* The name as it is, where the renaming has no bearing on it. */
struct module_name module_name_renamed(const char *name, const struct renaming *renaming);

/* Whose names a file has. */
enum naming { NAMED_BY_TRANSFORMERS, NAMED_BY_MLX, NAMED_BY_GGUF };

/* For a module of an unknown model: its form, and the role that its name suggests. */
struct module_name module_name_form(const char *name);
enum layer_role module_name_role(const char *name);

/*
 * Writers put their own words first, and kohya has underscores for dots. So the layer is the one
 * whose form ends in the most of the name's words. The numbers are not checked.
 */
struct module_place module_name_find(const struct model *model, const char *name,
                                     enum naming naming);

#endif
