/* libFuzzer's way in. fuzz.sh builds it once for each of trial.h's functions. */
#include <stdlib.h>

#include "fuzz/trial.h"
#include "kernels/family.h"

#ifndef TRIAL
#define TRIAL trial_config
#endif

/* The table of number types refers to the kernels, which no reader calls. */
const struct family *family_of(enum loraprof_isa isa)
{
    (void)isa;
    abort();
}

const struct block_family *block_family_for(const struct loraprof_settings *settings)
{
    (void)settings;
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TRIAL(".", data, size);
    return 0;
}
