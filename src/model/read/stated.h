/* What a config.json or a GGUF's metadata states, whatever the model's family. */
#ifndef MODEL_READ_STATED_H
#define MODEL_READ_STATED_H

#include <jansson.h>

/* 0 for anything but a usual size. */
size_t stated_size(const json_t *value);

/* The key is given without the architecture that starts it. */
const json_t *gguf_value(const json_t *metadata, const char *key);

/* The first of the keys that the config has, or the part of it that describes the text model. */
const json_t *config_value(const json_t *config, const char *const *keys);
#define CONFIG_VALUE(config, ...) config_value(config, (const char *const[]){__VA_ARGS__, NULL})

#endif
