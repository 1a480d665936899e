/* Reads any bytes as a user's file, and aborts if an answer breaks the readers' contracts. */
#ifndef FUZZ_TRIAL_H
#define FUZZ_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/path.h"

#define HOLD(condition) trial_hold(condition, #condition)
void trial_hold(bool holds, const char *condition);

/* Writes folder/name from the two runs of bytes. */
struct path trial_save(const char *folder, const char *name, const void *start, size_t start_size,
                       const uint8_t *data, size_t size);

/* Each writes a file in the folder, and says whether any reading of it succeeded. */
bool trial_safetensors(const char *folder, const uint8_t *data, size_t size);
bool trial_gguf(const char *folder, const uint8_t *data, size_t size);
bool trial_config(const char *folder, const uint8_t *data, size_t size);

/* The bytes are a model's config.json and then the index of its shards, which are sound. */
bool trial_folder(const char *folder, const uint8_t *data, size_t size);

/*
 * These run all of `check`, beside sound files. The bytes are the header of a GGUF or of
 * safetensors, whose values are supplied; a model's or an adapter's config; and token IDs.
 */
bool trial_check_weights(const char *folder, const uint8_t *data, size_t size);
bool trial_check_config(const char *folder, const uint8_t *data, size_t size);
bool trial_check_tokens(const char *folder, const uint8_t *data, size_t size);

#endif
