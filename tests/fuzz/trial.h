/* Reads any bytes as a user's file, and aborts if an answer breaks the readers' contracts. */
#ifndef FUZZ_TRIAL_H
#define FUZZ_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each writes a file in the folder, and says whether any reading of it succeeded. */
bool trial_safetensors(const char *folder, const uint8_t *data, size_t size);
bool trial_gguf(const char *folder, const uint8_t *data, size_t size);
bool trial_config(const char *folder, const uint8_t *data, size_t size);

/* The bytes are a model's config.json and then the index of its shards, which are sound. */
bool trial_folder(const char *folder, const uint8_t *data, size_t size);

#endif
