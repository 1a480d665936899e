/* A library that answers as NVML does, for a card that tests describe. */
#ifndef NVML_STAND_IN_H
#define NVML_STAND_IN_H

#define NVML_STAND_IN_PATH "tests/nvml-stand-in.so"
#define NVML_STAND_IN_UUID "GPU-5e1f0000-0000-0000-0000-000000000001"
#define NVML_STAND_IN_CARD "stand_in_card"

struct stand_in_card {
    unsigned count, celsius, milliwatts, sm_mhz;
    unsigned long long millijoules, reasons;
    int start_status, energy_status, metrics_status, status; /* the last is all other getters' */
    unsigned index;      /* among `count`; no other card answers */
    int starts, samples; /* less stops, and freed ones */
    int has_cuda;        /* CUDA starts, and puts this card first */
};

#endif
