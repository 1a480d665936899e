/* Runs `check` on the tiny models in tests/data/whole, or on changed copies of them. */
#ifndef SUPPORT_CHECKS_H
#define SUPPORT_CHECKS_H

#include "features/check/adapter_check.h"

#define WHOLE_DATA SOURCE_DIR "/tests/data/whole"
#define TOKEN_IDS WHOLE_DATA "/token_ids.txt"

/* Its result lasts until the next call. NULL for bad input. */
const struct adapter_check *check_try(struct check_request request, struct error *error);

/* The same, but bad input fails the test. */
const struct adapter_check *check_of(struct check_request request);

/* Copies a folder's files to root/name, over any that are there. */
struct path copy_folder(const char *from, const char *root, const char *name);

/* Sets the keys of a JSON object in folder/name. A null removes its key. */
void change_json(const char *folder, const char *name, const char *changes);

/* Sets every byte of each tensor whose name holds `part`. */
void fill_tensors(const char *path, const char *part, unsigned char byte);

/* Gives those tensors the values that they have in another model. */
void restore_tensors(const char *path, const char *part, const char *from);

#endif
