/* What a matrix is for, by the names that transformers, timm, MLX and llama.cpp give it. */
#ifndef MODEL_READ_STORED_ROLES_H
#define MODEL_READ_STORED_ROLES_H

#include "model/module_name.h"

/* Whether the name matches any of the globs, which have '|' between them. It ignores case. */
bool name_matches(const char *globs, const char *name);

enum matrix_use { MATRIX_LINEAR, MATRIX_TOKEN_EMBEDDING, MATRIX_OTHER_EMBEDDING };

/* An embedding is looked up, not multiplied, and so has no bias. */
enum matrix_use stored_matrix_use(const char *generic, bool has_bias);

/* `is_stack` is for experts in one tensor. `runs` says whether a token of text passes through. */
enum layer_role stored_layer_role(const struct numbered_name *name, bool is_stack, bool *runs);

/* Whether a head of this name is over the vocabulary, whatever its width. */
bool stored_head_gives_logits(const char *generic);

/* Whether an expert's layer leads back to the hidden width. */
bool stored_layer_is_down(const char *generic);

#endif
