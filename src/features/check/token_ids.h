/* Reads a text that is given as token IDs. */
#ifndef FEATURES_CHECK_TOKEN_IDS_H
#define FEATURES_CHECK_TOKEN_IDS_H

#include "decoder/scoring.h"

/*
 * All the file's integers make one sequence. Commas, semicolons, quotes and brackets count as white
 * space, and a first line without any number is a title. The error names the file.
 */
bool token_ids_read(const char *path, size_t vocabulary, struct token_text *text,
                    struct error *error);

#endif
