/* libFuzzer's way in. fuzz.sh builds it once for each of trial.h's functions. */
#include "fuzz/trial.h"

#ifndef TRIAL
#define TRIAL trial_config
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TRIAL(".", data, size);
    return 0;
}
