#include "model/read/stated.h"

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/read/tensor_file.h"

size_t stated_size(const json_t *value)
{
    size_t size = 0;
    json_file_size(value, "", 1, MAX_DIMENSION, &size, &(struct error){""});
    return size;
}

const json_t *gguf_value(const json_t *metadata, const char *key)
{
    char whole[512];
    text_format(whole, sizeof whole, "%s.%s", gguf_text(metadata, "general.architecture"), key);
    return json_object_get(metadata, whole);
}

const json_t *config_value(const json_t *config, const char *const *keys)
{
    static const char *const sections[] = {"text_config", "llm_config", "language_config",
                                           "ffn_config"};
    for (; *keys; keys++) {
        for (size_t i = 0; i <= COUNT_OF(sections); i++) {
            const json_t *const value = json_file_get(
                i < COUNT_OF(sections) ? json_object_get(config, sections[i]) : config, *keys);
            if (value)
                return json_is_array(value) ? json_array_get(value, 0) : value;
        }
    }
    return NULL;
}
