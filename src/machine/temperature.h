#ifndef MACHINE_TEMPERATURE_H
#define MACHINE_TEMPERATURE_H

#include "machine/monitor.h"
#include "machine/sensor_choice.h"

struct temperature {
    double celsius;
    double critical_c; /* where the critical band starts */
    char source[96];   /* or, while celsius is NaN, the reason */
};

struct thermometer {
    const char *sysroot;
    const char *name; /* of the sensor that the user chose, or NULL */
    struct sensor_choice choice;
    bool has_answered, is_silent;
};

/* Borrows both strings. Fails if no sensor is called `name`. */
bool thermometer_open(struct thermometer *thermometer, const char *sysroot, const char *name,
                      struct error *error);
void thermometer_close(struct thermometer *thermometer);

/* Reads as few inputs as decide the answer: on most machines, one for each socket. */
struct temperature thermometer_read(const struct thermometer *thermometer);

/* The same, but after a poll that read nothing it looks again: drivers come, go and renumber. */
struct temperature thermometer_poll(struct thermometer *thermometer);

enum temperature_band temperature_band(const struct temperature *temperature);

#endif
