/* It has the symbols of a driver from before "throttle reasons" were renamed. */
#include "nvml_stand_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { INVALID_ARGUMENT = 2, NOT_FOUND = 6, NOT_SUPPORTED = 3, NO_CUDA_DEVICE = 100 };

struct utilisation {
    unsigned gpu, memory;
};

struct memory {
    unsigned long long total, free, used;
};

struct metrics {
    unsigned version, count;
    const unsigned long long *first, *second;
    struct metric {
        unsigned id;
        int status;
        double value;
        char *short_name, *long_name, *unit;
    } metrics[333];
};

struct stand_in_card stand_in_card;

int nvmlInit_v2(void)
{
    stand_in_card.starts += stand_in_card.start_status == 0;
    return stand_in_card.start_status;
}

int nvmlShutdown(void)
{
    stand_in_card.starts--;
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = stand_in_card.count;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct stand_in_card **card)
{
    *card = &stand_in_card;
    return index == stand_in_card.index ? 0 : INVALID_ARGUMENT;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct stand_in_card **card)
{
    *card = &stand_in_card;
    return strcmp(uuid, NVML_STAND_IN_UUID) == 0 ? 0 : NOT_FOUND;
}

int cuInit(unsigned flags)
{
    return flags == 0 && stand_in_card.has_cuda ? 0 : NO_CUDA_DEVICE;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = (int)stand_in_card.index + ordinal;
    return 0;
}

int cuDeviceGetPCIBusId(char *bus, int size, int device)
{
    snprintf(bus, (size_t)size, "0000:%02x:00.0", (unsigned)device);
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, struct stand_in_card **card)
{
    *card = &stand_in_card;
    return strtoul(bus + strlen("0000:"), NULL, 16) == stand_in_card.index ? 0 : NOT_FOUND;
}

int nvmlDeviceGetName(const struct stand_in_card *card, char *name, unsigned size)
{
    snprintf(name, size, "Stand-in GPU");
    return card->status;
}

int nvmlDeviceGetTemperature(const struct stand_in_card *card, int sensor, unsigned *celsius)
{
    *celsius = card->celsius;
    return sensor == 0 ? card->status : INVALID_ARGUMENT;
}

int nvmlDeviceGetPowerUsage(const struct stand_in_card *card, unsigned *milliwatts)
{
    *milliwatts = card->milliwatts;
    return card->status;
}

int nvmlDeviceGetTotalEnergyConsumption(const struct stand_in_card *card, unsigned long long *mj)
{
    *mj = card->millijoules;
    return card->energy_status;
}

int nvmlDeviceGetClockInfo(const struct stand_in_card *card, int domain, unsigned *mhz)
{
    *mhz = ((unsigned[]){1, card->sm_mhz, 2619})[domain];
    return card->status;
}

int nvmlDeviceGetUtilizationRates(const struct stand_in_card *card, struct utilisation *percent)
{
    *percent = (struct utilisation){97, 31};
    return card->status;
}

int nvmlDeviceGetMemoryInfo(const struct stand_in_card *card, struct memory *bytes)
{
    *bytes = (struct memory){80ULL << 30, 74ULL << 30, 6ULL << 30};
    return card->status;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const struct stand_in_card *card,
                                              unsigned long long *reasons)
{
    *reasons = card->reasons;
    return card->status;
}

int nvmlGpmSampleAlloc(unsigned long long **sample)
{
    *sample = calloc(1, sizeof **sample);
    stand_in_card.samples++;
    return 0;
}

int nvmlGpmSampleFree(unsigned long long *sample)
{
    free(sample);
    stand_in_card.samples--;
    return 0;
}

int nvmlGpmSampleGet(const struct stand_in_card *card, unsigned long long *sample)
{
    *sample = card->millijoules;
    return card->metrics_status;
}

/* A metric is its own number times the joules between the samples. It has no tensor cores. */
int nvmlGpmMetricsGet(struct metrics *request)
{
    for (unsigned i = 0; i < request->count; i++) {
        const unsigned id = request->metrics[i].id;
        const double joules = (double)(*request->second - *request->first) / 1000;
        request->metrics[i] =
            (struct metric){id, id == 5 ? NOT_SUPPORTED : 0, .value = id * joules};
    }
    return request->version == 1 ? 0 : INVALID_ARGUMENT;
}
