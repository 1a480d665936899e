/* The batteries that power the machine. Firmware is slow to ask, so only polls read them. */
#include <math.h>
#include <string.h>

#include "machine/probe.h"
#include "machine/sysfs.h"

/* The files hold microwatts, microvolts, microampere-hours and so on. */
#define MICRO 1e-6

/* A sum is NaN if any battery's part of it is. */
struct batteries {
    unsigned count, discharging;
    double watts, stored_wh, full_wh;
};

struct battery {
    struct batteries polled;
    struct power_integrator energy;
};

static bool file_equals(const char *folder, const char *name, const char *word)
{
    char text[32];
    sysfs_text(folder, name, text, sizeof text);
    return strcmp(text, word) == 0;
}

static double first_known(double preferred, double fallback)
{
    return isnan(preferred) ? fallback : preferred;
}

/* Drivers disagree on the sign of a discharge. Those that cannot measure one say 0. */
static double read_flow(const char *folder, const char *name)
{
    char text[32];
    sysfs_text(folder, name, text, sizeof text);
    const char *rest = text + (text[0] == '-');
    const double flow = sysfs_take_number(&rest);
    return flow > 0 && !*rest ? flow * MICRO : (double)NAN;
}

static void add_supply(const char *folder, struct batteries *all)
{
    if (!file_equals(folder, "type", "Battery") || file_equals(folder, "scope", "Device") ||
        file_equals(folder, "present", "0"))
        return;
    const double volts = sysfs_positive(folder, "voltage_now") * MICRO;
    const double rated_volts =
        first_known(sysfs_positive(folder, "voltage_min_design") * MICRO, volts);
    const double full_wh = MICRO * first_known(sysfs_positive(folder, "energy_full"),
                                               sysfs_positive(folder, "charge_full") * rated_volts);
    const double stored_wh = MICRO * first_known(sysfs_number(folder, "energy_now"),
                                                 sysfs_number(folder, "charge_now") * rated_volts);
    all->count++;
    all->full_wh += full_wh;
    all->stored_wh += first_known(stored_wh, full_wh * sysfs_number(folder, "capacity") / 100);
    if (!file_equals(folder, "status", "Discharging"))
        return;
    all->discharging++;
    all->watts +=
        first_known(read_flow(folder, "power_now"), read_flow(folder, "current_now") * volts);
}

static struct batteries read_batteries(const char *sysroot)
{
    struct batteries all = {0};
    struct sysfs_walk supply = {.folder = path_join(sysroot, "sys/class/power_supply")};
    while (sysfs_next(&supply))
        add_supply(supply.path.text, &all);
    if (all.count == 0)
        all.stored_wh = all.full_wh = (double)NAN;
    if (all.discharging == 0)
        all.watts = (double)NAN;
    return all;
}

static void set_gauges(const struct batteries *all, struct battery_readings *readings)
{
    const char *const no_reading = all->count ? "not reported by the battery" : "no battery";
    const char *const no_flow = all->count && !all->discharging ? "not discharging" : no_reading;
    readings->is_discharging = all->discharging > 0;
    readings->full_wh = all->full_wh;
    gauge_set(&readings->stored, all->stored_wh, "battery", no_reading);
    gauge_set(&readings->power, all->watts, "battery", no_flow);
    gauge_set(&readings->hours, all->stored_wh / all->watts, "estimate, at this power", no_flow);
}

static const char *describe_meter(const struct batteries *all)
{
    if (all->count == 0)
        return NULL;
    if (all->discharging == 0)
        return "no RAPL, and the battery is not discharging: unplug the charger";
    return isnan(all->watts) ? "no RAPL, and the battery reports no power: use another machine"
                             : "battery, the whole machine";
}

static void read_battery(void *state, struct probe_io *io)
{
    struct battery *const battery = state;
    if (io->is_poll) {
        battery->polled = read_batteries(io->config.sysroot);
        set_gauges(&battery->polled, &io->readings.battery);
        io->sensors.battery_watts = battery->polled.watts;
        io->sensors.battery_wh = battery->polled.full_wh;
    }
    io->meters[ENERGY_BATTERY] = (struct meter){
        io->now_ns, power_integrator_advance(&battery->energy, battery->polled.watts, io->now_ns),
        describe_meter(&battery->polled)};
}

const struct probe battery_probe = {
    .state_bytes = sizeof(struct battery),
    .is_cheap = true,
    .read = read_battery,
};
