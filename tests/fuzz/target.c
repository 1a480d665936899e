/* libFuzzer's way in. $TRIAL names one of trial.h's functions. */
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "fuzz/trial.h"

static const struct {
    const char *name;
    bool (*run)(const char *folder, const uint8_t *data, size_t size);
} trials[] = {
    {"safetensors", trial_safetensors},
    {"gguf", trial_gguf},
    {"config", trial_config},
    {"folder", trial_folder},
    {"check_weights", trial_check_weights},
    {"check_config", trial_check_config},
    {"check_tokens", trial_check_tokens},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const name = getenv("TRIAL");
    size_t i = 0;
    while (name && i < COUNT_OF(trials) && strcmp(trials[i].name, name) != 0)
        i++;
    HOLD(name && i < COUNT_OF(trials));
    trials[i].run(".", data, size);
    return 0;
}
