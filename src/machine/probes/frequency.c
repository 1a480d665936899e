/* A CPU's clock, and what sets it. */
#include <math.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

enum { KHZ_PER_MHZ = 1000 };

struct frequency {
    struct path cpus;
    int first_cpu; /* that has a cpufreq folder, or -1 */
};

static struct path policy_folder(const struct frequency *frequency, int cpu)
{
    char name[32];
    text_format(name, sizeof name, "cpu%d/cpufreq", cpu);
    return path_join(frequency->cpus.text, name);
}

/* A --sysroot tree may lack the CPU that we run on. Its first CPU is then read instead. */
static int cpu_to_read(const struct frequency *frequency, int cpu)
{
    return path_is_folder(policy_folder(frequency, cpu).text) ? cpu : frequency->first_cpu;
}

static void open_frequency(void *state, const struct monitor_config *config)
{
    struct frequency *const frequency = state;
    *frequency = (struct frequency){path_join(config->sysroot, SYSFS_CPUS), -1};
    struct sysfs_walk cpu = {frequency->cpus, "cpu", .suffix = ""};
    while (config->sysroot[0] && sysfs_next(&cpu))
        if (frequency->first_cpu < 0 && path_is_folder(path_join(cpu.path.text, "cpufreq").text))
            frequency->first_cpu = (int)cpu.number;
}

static double read_mhz(const struct frequency *frequency, int cpu, const char *name)
{
    if (cpu < 0)
        return (double)NAN;
    return sysfs_positive(policy_folder(frequency, cpu).text, name) / KHZ_PER_MHZ;
}

static enum boost read_boost(const char *cpus, const char *policy)
{
    const double no_turbo = sysfs_number(cpus, "intel_pstate/no_turbo");
    if (!isnan(no_turbo))
        return no_turbo > 0 ? BOOST_OFF : BOOST_ON;
    /* Where there are two switches, both must be on. */
    const double boost = fmin(sysfs_number(cpus, "cpufreq/boost"), sysfs_number(policy, "boost"));
    if (isnan(boost))
        return BOOST_UNKNOWN;
    return boost > 0 ? BOOST_ON : BOOST_OFF;
}

static struct clock_policy read_policy(const struct frequency *frequency, int cpu)
{
    struct clock_policy policy = {.max_mhz = read_mhz(frequency, cpu, "cpuinfo_max_freq")};
    if (cpu < 0)
        return policy;
    const struct path folder = policy_folder(frequency, cpu);
    sysfs_text(folder.text, "scaling_governor", policy.governor, sizeof policy.governor);
    sysfs_text(folder.text, "scaling_driver", policy.driver, sizeof policy.driver);
    text_sanitize(policy.governor);
    text_sanitize(policy.driver);
    policy.boost = read_boost(frequency->cpus.text, folder.text);
    policy.has_global_boost = !isnan(sysfs_number(frequency->cpus.text, "cpufreq/boost"));
    return policy;
}

static void read_frequency(void *state, struct probe_io *io)
{
    const struct frequency *const frequency = state;
    const int cpu = cpu_to_read(frequency, io->config.cpu);
    io->sensors.mhz = read_mhz(frequency, cpu, "scaling_cur_freq");
    if (!io->is_poll)
        return;
    char source[32];
    text_format(source, sizeof source, "cpufreq of CPU %d", cpu);
    gauge_set(&io->readings.frequency, io->sensors.mhz, source,
              cpu < 0 ? "no cpufreq driver" : "cpufreq gives no valid reading");
    io->readings.policy = read_policy(frequency, cpu);
}

static void sample_frequency(void *state, const struct probe_io *io, struct sample *sample)
{
    const bool is_fresh = sample->moment != AT_EDGE && sample->cpu == io->config.cpu;
    sample->mhz = is_fresh ? io->sensors.mhz
                           : read_mhz(state, cpu_to_read(state, sample->cpu), "scaling_cur_freq");
}

const struct probe frequency_probe = {
    .state_bytes = sizeof(struct frequency),
    .is_cheap = true,
    .open = open_frequency,
    .read = read_frequency,
    .sample = sample_frequency,
};
