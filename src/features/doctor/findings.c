#include "features/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/counters.h"
#include "machine/sysfs.h"
#include "report/remarks.h"

#define CHECK(name) static struct finding name(const struct evidence *evidence)
#define RUN(text, words) ((struct fix){text, words})
#define ADVISE(words) RUN("", words)
#define WRITE(value, file) RUN("echo " value " | sudo tee " file, "")
#define WRITE_CPUS(value, file) WRITE(value, "/" SYSFS_CPUS "/" file)
#define COOL_IT ADVISE("Let it cool, and clear its vents")
#define COOL_BETTER ADVISE("Improve the cooling, or turn boost off")
#define OWN_CORES ADVISE("Move to a virtual machine with dedicated cores")
#define WHOLE_CPUS ADVISE("Give it whole CPUs: with docker, --cpuset-cpus in place of --cpus")
#define STOP_OTHERS RUN("ps -eo pcpu,pid,comm --sort=-pcpu | head", "Stop the busiest")

/* The thresholds at which each becomes a finding. */
#define MUCH_STEAL 0.05
#define MUCH_PRESSURE 0.1
#define MUCH_SWAP 0.05
#define BUSY_CPUS 0.5
#define BUSY_SHARE 0.05
#define ROOMY_QUOTA_CPUS 1.1

static struct finding fine_if(bool is_known)
{
    return (struct finding){.severity = is_known ? SEVERITY_FINE : SEVERITY_UNKNOWN};
}

__attribute__((format(printf, 3, 4))) static struct finding
found(enum severity severity, struct fix fix, const char *format, ...)
{
    struct finding finding = {.severity = severity, .fix = fix};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.problem, sizeof finding.problem, format, arguments);
    va_end(arguments);
    return finding;
}

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static bool has_noise(const struct evidence *evidence)
{
    return evidence->noise && evidence->noise->is_measured;
}

/* Those of the screen's case, or else of the noise case. NULL without either. */
static const struct conditions *conditions_of(const struct evidence *evidence)
{
    if (evidence->result)
        return &evidence->result->conditions;
    return has_noise(evidence) ? &evidence->noise->conditions : NULL;
}

/* A gauge of the whole machine is only a note while the running case shows that it is spared. */
static struct finding unless_spared(const struct evidence *evidence, enum disturbance cause,
                                    struct finding finding)
{
    const struct case_result *const result = evidence->result;
    if (result && result->phase == PHASE_SAMPLING && !(result->conditions.disturbances & cause)) {
        finding.severity = SEVERITY_NOTE;
        text_append(finding.problem, sizeof finding.problem,
                    ". The case has kept its own CPU, but shares the cache and memory");
    }
    return finding;
}

CHECK(check_baseline)
{
    const char *const fault = evidence->facts->weak_baseline, *const advice = strstr(fault, ": ");
    if (!advice)
        return fine_if(evidence->facts->blas_core[0]);
    const struct fix fix = strstr(advice, "OPENBLAS_CORETYPE")
                               ? RUN("unset OPENBLAS_CORETYPE", "")
                               : ADVISE("Install a newer OpenBLAS, or one built for this CPU");
    return found(SEVERITY_PROBLEM, fix, "%.*s", (int)(advice - fault), fault);
}

CHECK(check_noise)
{
    const struct noise *const noise = evidence->noise;
    if (!has_noise(evidence) || noise->verdict == VERDICT_SAME)
        return fine_if(has_noise(evidence));
    return found(
        noise->verdict == VERDICT_INCONCLUSIVE ? SEVERITY_NOTE : SEVERITY_PROBLEM,
        RUN("loraprof run --time 10s", "Fix the other problems first, then measure for longer"),
        "A one-second run could not show that OpenBLAS is within %.0f%% of itself",
        100 * PAIRED_MARGIN);
}

CHECK(check_governor)
{
    const struct clock_policy *const policy = &evidence->readings->policy;
    const struct fix fix = WRITE_CPUS("performance", "cpu*/cpufreq/scaling_governor");
    if (!policy->governor[0] || is(policy->governor, "performance"))
        return fine_if(policy->governor[0]);
    if (!is(policy->governor, "powersave"))
        return found(SEVERITY_PROBLEM, fix,
                     "The governor is %s, so the clock may change during a case", policy->governor);
    if (is(policy->driver, "intel_pstate") || is(policy->driver, "amd-pstate-epp"))
        return found(SEVERITY_NOTE, fix,
                     "The governor is powersave. Under %s the clock follows the load, with a lag",
                     policy->driver);
    return found(SEVERITY_PROBLEM, fix, "The governor is powersave, which holds the clock low");
}

CHECK(check_boost)
{
    const struct clock_policy *const policy = &evidence->readings->policy;
    if (policy->boost != BOOST_ON)
        return fine_if(policy->boost == BOOST_OFF);
    return found(SEVERITY_NOTE,
                 text_starts_with(policy->driver, "intel_")
                     ? WRITE_CPUS("1", "intel_pstate/no_turbo")
                 : policy->has_global_boost ? WRITE_CPUS("0", "cpufreq/boost")
                                            : WRITE_CPUS("0", "cpu*/cpufreq/boost"),
                 "Boost is on, so the clock depends on heat and on the other cores");
}

CHECK(check_smt)
{
    if (!(evidence->setup->smt > 0))
        return fine_if(evidence->setup->smt == 0);
    return found(SEVERITY_NOTE, WRITE_CPUS("off", "smt/control"),
                 "SMT is on, so another program can share the measuring core");
}

CHECK(check_huge_pages)
{
    if (!is(evidence->setup->huge_pages, "never"))
        return fine_if(evidence->setup->huge_pages[0]);
    return found(SEVERITY_PROBLEM, WRITE("madvise", "/sys/kernel/mm/transparent_hugepage/enabled"),
                 "Transparent huge pages are off, so times depend on where the weights' pages lie");
}

CHECK(check_clock_source)
{
    const char *const source = evidence->setup->clock_source;
    if (!is(source, "hpet") && !is(source, "acpi_pm") && !strstr(source, "jiffies"))
        return fine_if(source[0]);
    return found(
        SEVERITY_PROBLEM,
        evidence->setup->offers_tsc
            ? WRITE("tsc", "/sys/devices/system/clocksource/clocksource0/current_clocksource")
            : RUN("sudo dmesg | grep clocksource", "See why there is no better one"),
        "The clock source is %s, which is too slow or coarse to time single short calls", source);
}

CHECK(check_battery)
{
    if (!evidence->readings->battery.is_discharging)
        return fine_if(true);
    return found(SEVERITY_PROBLEM,
                 ADVISE("Plug in the charger, unless the battery is to measure energy"),
                 "The machine runs on its battery, and so may limit the CPU's power");
}

CHECK(check_heat)
{
    const struct machine_readings *const readings = evidence->readings;
    if (readings->band < (readings->own_cpus >= BUSY_CPUS ? BAND_HOT : BAND_WARM))
        return fine_if(readings->band != BAND_UNKNOWN);
    return found(readings->band == BAND_WARM ? SEVERITY_NOTE : SEVERITY_PROBLEM, COOL_IT,
                 "The CPU is %s, at %.0f C, and a hot case is thermally invalid",
                 temperature_band_name(readings->band), readings->temperature.value);
}

CHECK(check_throttling)
{
    const struct machine_readings *const readings = evidence->readings;
    const struct fix fix = COOL_BETTER;
    if (readings->throttlings.value > 0)
        return found(SEVERITY_PROBLEM, fix, "The CPU has just slowed itself to stay cool");
    if (!(readings->throttlings_before > 0))
        return fine_if(!isnan(readings->throttlings.value));
    return found(SEVERITY_NOTE, fix,
                 "The CPU has slowed itself to stay cool: the count since boot is %.0f",
                 readings->throttlings_before);
}

CHECK(check_gpu_heat)
{
    const double is_slowed = evidence->readings->gpu.slowed_by_heat.value;
    if (!(is_slowed > 0) && evidence->readings->gpu.slowed_by_hardware.value > 0)
        return found(SEVERITY_PROBLEM,
                     RUN("nvidia-smi -q -d PERFORMANCE", "Check its power supply and cooling"),
                     "The GPU's hardware slowdown or power brake has at least halved its clock");
    if (!(is_slowed > 0))
        return fine_if(is_slowed == 0);
    return found(SEVERITY_PROBLEM, RUN("nvidia-smi -q -d TEMPERATURE", "Let it cool"),
                 "The GPU is slowing itself to stay cool");
}

CHECK(check_steal)
{
    const double steal = evidence->readings->steal.value;
    if (!(steal >= MUCH_STEAL))
        return fine_if(!isnan(steal));
    return unless_spared(evidence, DISTURBED_BY_STEAL,
                         found(SEVERITY_PROBLEM, OWN_CORES,
                               "The hypervisor takes %.0f%% of the time of all CPUs", 100 * steal));
}

CHECK(check_pressure)
{
    const double pressure = evidence->readings->pressure.value;
    if (!(pressure >= MUCH_PRESSURE))
        return fine_if(!isnan(pressure));
    return unless_spared(evidence, DISTURBED_BY_PREEMPTION,
                         found(SEVERITY_PROBLEM, STOP_OTHERS,
                               "Tasks wait for a CPU %.0f%% of the time", 100 * pressure));
}

CHECK(check_other_load)
{
    const double others = evidence->readings->other_load.value;
    if (!(others >= fmax(BUSY_CPUS, BUSY_SHARE * evidence->setup->online_cpus)))
        return fine_if(!isnan(others));
    return unless_spared(
        evidence, DISTURBED_BY_PREEMPTION,
        found(SEVERITY_PROBLEM, STOP_OTHERS, "%s", remark_on_other_load(evidence->readings).text));
}

/* Only a case can show these two. */
CHECK(check_steady_clock)
{
    return fine_if(conditions_of(evidence) && !isnan(conditions_of(evidence)->mean_mhz));
}

CHECK(check_page_faults)
{
    return fine_if(conditions_of(evidence) && !isnan(conditions_of(evidence)->page_faults));
}

/* One thread, with the sensors and a screen beside it, takes a little over one CPU. */
CHECK(check_quota)
{
    const double cpus = evidence->readings->quota_cpus;
    if (!(cpus < (double)evidence->allowed_cpus))
        return fine_if(true);
    return found(cpus < ROOMY_QUOTA_CPUS ? SEVERITY_PROBLEM : SEVERITY_NOTE, WHOLE_CPUS,
                 "A cgroup allows %.3g CPUs' worth of time, and stalls a case that uses more",
                 cpus);
}

CHECK(check_one_cpu)
{
    if (evidence->allowed_cpus > 1)
        return fine_if(true);
    return found(SEVERITY_PROBLEM,
                 evidence->setup->online_cpus > 1
                     ? RUN("taskset -c 0,1 loraprof",
                           "Allow it two, and widen the cpuset if it is in a container")
                     : ADVISE("Give the machine a second CPU"),
                 "Only one CPU is allowed, so the sensors and the screen interrupt each case");
}

CHECK(check_swap)
{
    const struct system_setup *const setup = evidence->setup;
    if (!(setup->swapped_bytes >= MUCH_SWAP * setup->memory_bytes))
        return fine_if(!isnan(setup->swapped_bytes + setup->memory_bytes));
    return found(
        SEVERITY_NOTE,
        RUN("sudo swapoff -a", "Close other programs to free memory, then turn swap off"),
        "%s is swapped out: memory has been short, so a case's weights may be swapped out too",
        units_bytes(setup->swapped_bytes).text);
}

CHECK(check_rapl)
{
    if (!evidence->readings->rapl_is_root_only)
        return fine_if(!isnan(evidence->readings->energy.value));
    return found(SEVERITY_NOTE, RUN(RAPL_FIX, ""), "Only root may read the CPU's energy counters");
}

CHECK(check_counters)
{
    if (!evidence->setup->forbids_counters)
        return fine_if(evidence->setup->has_counters);
    return found(SEVERITY_NOTE, RUN(COUNTERS_FIX, "A container needs CAP_PERFMON"),
                 "Hardware counters are not allowed, so cycles and cache misses are unknown");
}

/* A new check is one function and one row here. */
static const struct {
    const char *subject;
    struct finding (*run)(const struct evidence *evidence);
    unsigned disturbance; /* which makes it a problem, whatever the sensors say now */
} machine_checks[] = {
    {"baseline", check_baseline, 0},
    {"other load", check_other_load, DISTURBED_BY_PREEMPTION},
    {"pressure", check_pressure, 0},
    {"steal", check_steal, DISTURBED_BY_STEAL},
    {"CPU quota", check_quota, DISTURBED_BY_CGROUP},
    {"CPU count", check_one_cpu, 0},
    {"heat", check_heat, DISTURBED_BY_HEAT},
    {"throttling", check_throttling, DISTURBED_BY_THROTTLING},
    {"steady clock", check_steady_clock, DISTURBED_BY_CLOCK},
    {"GPU heat", check_gpu_heat, 0},
    {"battery", check_battery, 0},
    {"governor", check_governor, 0},
    {"boost", check_boost, 0},
    {"SMT", check_smt, 0},
    {"huge pages", check_huge_pages, 0},
    {"swap", check_swap, 0},
    {"page faults", check_page_faults, DISTURBED_BY_PAGE_FAULTS},
    {"clock source", check_clock_source, 0},
    {"energy meter", check_rapl, 0},
    {"hardware counters", check_counters, 0},
    {"noise", check_noise, 0},
};

_Static_assert(COUNT_OF(machine_checks) <= MAX_FINDINGS, "raise MAX_FINDINGS");

static struct fix fix_for(unsigned disturbance)
{
    switch (disturbance) {
    case DISTURBED_BY_PREEMPTION:
        return STOP_OTHERS;
    case DISTURBED_BY_STEAL:
        return OWN_CORES;
    case DISTURBED_BY_CGROUP:
        return WHOLE_CPUS;
    case DISTURBED_BY_HEAT:
        return COOL_IT;
    case DISTURBED_BY_PAGE_FAULTS:
        return ADVISE("Free some memory, or allocate less in each call");
    default:
        return COOL_BETTER;
    }
}

/* Puts what the case suffered first, in the words that every other report of it has. */
static struct finding with_disturbance(const struct evidence *evidence, unsigned disturbance,
                                       struct finding now)
{
    if (!conditions_of(evidence) || !(conditions_of(evidence)->disturbances & disturbance))
        return now;
    struct conditions conditions = *conditions_of(evidence);
    conditions.disturbances = disturbance;
    if (disturbance == DISTURBED_BY_PREEMPTION && conditions.intruder.pid && evidence->result)
        *now.problem = '\0'; /* the screen lists the other programs beside the CPUs */
    return found(
        SEVERITY_PROBLEM, fix_for(disturbance), "%s case was %s%s%s",
        evidence->result ? "Live's" : "The noise",
        remark_on_conditions(&conditions, evidence->result ? evidence->result->window_ns : 0).text,
        *now.problem ? ". " : "", now.problem);
}

struct findings findings_of(const struct evidence *evidence)
{
    struct findings findings = {.count = COUNT_OF(machine_checks)};
    for (size_t i = 0; i < COUNT_OF(machine_checks); i++) {
        struct finding finding = with_disturbance(evidence, machine_checks[i].disturbance,
                                                  machine_checks[i].run(evidence));
        finding.subject = machine_checks[i].subject;
        findings.problem_count += finding.severity <= SEVERITY_NOTE;
        size_t at = i;
        for (; at > 0 && findings.list[at - 1].severity > finding.severity; at--)
            findings.list[at] = findings.list[at - 1];
        findings.list[at] = finding;
    }
    return findings;
}

struct remark findings_subjects(const struct findings *findings, enum severity severity)
{
    struct remark subjects = {""};
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].severity == severity)
            SAY(&subjects, "%s%s", *subjects.text ? ", " : "", findings->list[i].subject);
    return subjects;
}
