/* What the doctor finds on mock machines. */
#include "base/sizes.h"
#include "base/text.h"
#include "features/doctor/findings.h"
#include "machine/ceilings.h"
#include "support/tree.h"
#include "workloads/providers/openblas/library.h"

#define CPUS "sys/devices/system/cpu/"
#define CLOCK_SOURCE "sys/devices/system/clocksource/clocksource0/"

static const struct device_facts sound_blas = {.blas_core = "Zen"};

/* Takes the readings of the next poll. The counters' permission is the real machine's. */
static struct findings examine(struct tree *tree, struct evidence evidence)
{
    const struct machine_readings readings = tree_poll(tree);
    struct system_setup setup = setup_read(tree->root.text);
    setup.forbids_counters = false;
    evidence.readings = &readings;
    evidence.setup = evidence.setup ? evidence.setup : &setup;
    evidence.facts = evidence.facts ? evidence.facts : &sound_blas;
    evidence.allowed_cpus = evidence.allowed_cpus ? evidence.allowed_cpus : 2;
    return findings_of(&evidence);
}

static struct finding finding_on(struct tree *tree, const char *subject, struct evidence evidence)
{
    const struct findings findings = examine(tree, evidence);
    size_t i = 0;
    while (i < findings.count && strcmp(findings.list[i].subject, subject) != 0)
        i++;
    require(i < findings.count);
    return findings.list[i];
}

static struct finding plain_finding_on(struct tree *tree, const char *subject)
{
    return finding_on(tree, subject, (struct evidence){0});
}

static void assert_finding(struct finding finding, enum severity severity, const char *problem,
                           const char *fix)
{
    assert_contains(finding.problem, problem);
    if (!strstr(finding.fix.advice, fix))
        assert_contains(finding.fix.command, fix);
    assert_int_equal(finding.severity, severity);
}

/* A problem is marked with "!". */
static void assert_problems(struct findings findings, const char *expected)
{
    char subjects[256] = "";
    for (size_t i = 0; i < findings.problem_count; i++) {
        const struct finding *const finding = &findings.list[i];
        text_append(subjects, sizeof subjects, "%s%s%s", i ? ", " : "", finding->subject,
                    finding->severity == SEVERITY_PROBLEM ? "!" : "");
        assert_in_range(strlen(finding->problem), 1, sizeof finding->problem - 2);
        assert_true(*finding->fix.command || *finding->fix.advice);
        assert_in_range(strlen(finding->fix.advice), 0, sizeof finding->fix.advice - 2);
        assert_in_range(strlen(finding->fix.command), 0, sizeof finding->fix.command - 2);
        assert_null(strpbrk(finding->fix.command, "#'"));
        assert_null(strstr(finding->fix.command, "..."));
    }
    assert_string_equal(subjects, expected);
}

static void open_machine(struct tree *tree, const char *name)
{
    tree_unpack(tree, name);
    tree_open(tree, NULL);
}

TREE_TEST(each_mock_machine_has_its_own_findings)
{
    static const char *const machines[][2] = {
        {"intel_laptop", "battery!, throttling, governor, boost"},
        {"xeon_dual_socket", "heat"},
        {"ryzen_tccd", "governor!, boost"},
        {"ryzen_tdie_offset", "governor!, boost"},
        {"raspberry_pi", "governor!"},
        {"android_big_little", "battery!, governor!, heat"},
        {"bare_vm", "CPU quota"},
        {"bogus_values", ""},
        {"disk_only", ""},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        open_machine(tree, machines[i][0]);
        assert_problems(examine(tree, (struct evidence){0}), machines[i][1]);
    }
}

TREE_TEST(what_cannot_be_read_is_not_called_fine)
{
    open_machine(tree, "bogus_values");
    static const char *const subjects[] = {
        "governor", "boost", "SMT",      "huge pages", "swap",         "clock source", "throttling",
        "heat",     "steal", "pressure", "other load", "energy meter", "noise",        "GPU heat"};
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        assert_int_equal(plain_finding_on(tree, subjects[i]).severity, SEVERITY_UNKNOWN);
}

TREE_TEST(the_driver_decides_what_powersave_means_and_where_boost_is)
{
    open_machine(tree, "intel_laptop");
    assert_finding(plain_finding_on(tree, "governor"), SEVERITY_NOTE, "follows the load",
                   "echo performance");
    assert_finding(plain_finding_on(tree, "boost"), SEVERITY_NOTE, "", "no_turbo");
    open_machine(tree, "ryzen_tccd");
    tree_write(tree, CPUS "cpu0/cpufreq/scaling_governor", "powersave");
    assert_finding(plain_finding_on(tree, "governor"), SEVERITY_PROBLEM, "holds the clock low", "");
    assert_finding(plain_finding_on(tree, "boost"), SEVERITY_NOTE, "", "cpu/cpufreq/boost");
    tree_remove(tree, CPUS "cpufreq/boost");
    tree_write(tree, CPUS "cpu0/cpufreq/boost", "1");
    assert_finding(plain_finding_on(tree, "boost"), SEVERITY_NOTE, "", "cpu*/cpufreq/boost");
}

TREE_TEST(settings_are_read_and_their_fixes_work)
{
    tree_write(tree, CPUS "smt/active", "1");
    tree_write(tree, "sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]");
    tree_write(tree, CLOCK_SOURCE "current_clocksource", "hpet");
    tree_write(tree, CLOCK_SOURCE "available_clocksource", "tsc-early hpet acpi_pm");
    tree_write(tree, "proc/meminfo", "MemTotal: 8388608 kB\nSwapTotal: 2097152 kB\nSwapFree: 0 kB");
    tree_open(tree, NULL);
    assert_problems(examine(tree, (struct evidence){0}), "huge pages!, clock source!, SMT, swap");
    assert_finding(plain_finding_on(tree, "swap"), SEVERITY_NOTE, "2.00 GiB", "swapoff");
    assert_finding(plain_finding_on(tree, "clock source"), SEVERITY_PROBLEM, "hpet", "dmesg");
    tree_write(tree, CLOCK_SOURCE "available_clocksource", "hpet tsc");
    assert_finding(plain_finding_on(tree, "clock source"), SEVERITY_PROBLEM, "hpet", "echo tsc");

    tree_write(tree, CPUS "smt/active", "0");
    tree_write(tree, "sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
    tree_write(tree, CLOCK_SOURCE "current_clocksource", "tsc");
    tree_write(tree, "proc/meminfo", "MemTotal: 8388608 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB");
    assert_problems(examine(tree, (struct evidence){0}), "");
}

static void keep_busy(struct tree *tree, int ticks)
{
    tree_write(tree, "proc/self/task/5/children", "");
    tree_write_process(tree, "proc/self",
                       (struct tree_process){5, "loraprof", 'R', .ticks = ticks});
}

TREE_TEST(load_is_that_of_other_programs)
{
    tree_write(tree, CPUS "online", "0-2,7");
    tree_write(tree, "proc/stat", "cpu  0 0 0 0 0 0 0 0");
    tree_write(tree, "proc/pressure/cpu", "some total=0");
    keep_busy(tree, 0);
    tree_open(tree, NULL);
    tree_write(tree, "proc/stat", "cpu  110 0 0 290 0 0 0 0");
    assert_finding(plain_finding_on(tree, "other load"), SEVERITY_PROBLEM, "keep 1.1 CPUs busy",
                   "ps ");
    tree_write(tree, "proc/stat", "cpu  220 0 0 580 0 0 0 0");
    keep_busy(tree, 100);
    assert_problems(examine(tree, (struct evidence){0}), "");
    tree_write(tree, "proc/stat", "cpu  220 0 0 940 0 0 0 40");
    tree_write(tree, "proc/pressure/cpu", "some total=300000");
    assert_problems(examine(tree, (struct evidence){.allowed_cpus = 1}),
                    "pressure!, steal!, CPU count!");
}

TREE_TEST(heat_and_throttling_are_problems_only_while_they_last)
{
    tree_unpack(tree, "intel_laptop");
    keep_busy(tree, 0);
    tree_open(tree, NULL);
    keep_busy(tree, 100);
    tree_write(tree, "sys/class/hwmon/hwmon3/temp1_input", "75000");
    assert_int_equal(plain_finding_on(tree, "heat").severity, SEVERITY_FINE);
    tree_write(tree, "sys/class/hwmon/hwmon3/temp1_input", "88000");
    tree_write(tree, CPUS "cpu0/thermal_throttle/package_throttle_count", "58");
    assert_finding(plain_finding_on(tree, "heat"), SEVERITY_PROBLEM, "hot, at 88 C", "cool");
    assert_finding(plain_finding_on(tree, "throttling"), SEVERITY_PROBLEM, "just", "cooling");
}

TREE_TEST(the_baseline_the_noise_and_the_counters_are_judged_too)
{
    tree_open(tree, NULL);
    struct device_facts facts = {.blas_core = "Prescott"};
    blas_judge_core(facts.blas_core, LORAPROF_ISA_AVX2, "Prescott", facts.weak_baseline,
                    sizeof facts.weak_baseline);
    assert_finding(finding_on(tree, "baseline", (struct evidence){.facts = &facts}),
                   SEVERITY_PROBLEM, "Prescott kernel", "unset OPENBLAS_CORETYPE");
    blas_judge_core(facts.blas_core, LORAPROF_ISA_AVX2, NULL, facts.weak_baseline,
                    sizeof facts.weak_baseline);
    assert_finding(finding_on(tree, "baseline", (struct evidence){.facts = &facts}),
                   SEVERITY_PROBLEM, "Prescott kernel", "Install a newer OpenBLAS");

    struct noise noise = {.is_measured = true, .conditions = conditions_unknown()};
    assert_problems(examine(tree, (struct evidence){.noise = &noise}), "noise");
    noise.verdict = VERDICT_SAME;
    noise.conditions.steal = 0.2;
    noise.conditions.disturbances = DISTURBED_BY_STEAL;
    assert_problems(examine(tree, (struct evidence){.noise = &noise}), "steal!");

    struct system_setup setup = setup_read(tree->root.text);
    setup.forbids_counters = true;
    assert_finding(finding_on(tree, "hardware counters", (struct evidence){.setup = &setup}),
                   SEVERITY_NOTE, "not allowed", "perf_event_paranoid");
}

TREE_TEST(whatever_disturbed_a_case_is_one_problem_with_a_fix)
{
    tree_open(tree, NULL);
    struct noise noise = {.is_measured = true, .verdict = VERDICT_SAME};
    for (unsigned i = 0; i < DISTURBANCE_COUNT; i++) {
        char causes[256];
        noise.conditions.disturbances = 1U << i;
        conditions_describe(&noise.conditions, causes, sizeof causes);
        const struct findings findings = examine(tree, (struct evidence){.noise = &noise});
        assert_int_equal(findings.problem_count, 1);
        assert_finding(findings.list[0], SEVERITY_PROBLEM, causes, "");
        assert_true(*findings.list[0].fix.advice);
    }
}

TEST(ceilings_respect_the_memory_limit_and_restore_the_affinity)
{
    static struct topology topology;
    struct error error;
    cpu_set_t before, after;
    require(topology_read(&topology, &error) && sched_getaffinity(0, sizeof before, &before) == 0);
    topology.level_bytes[0] = 32 * KIB;
    topology.level_bytes[1] = 0;
    topology.level_bytes[2] = topology.cache_bytes = MIB;
    const struct ceiling_table ceilings = ceiling_table_measure(&topology, MIB, 1);
    assert_int_equal(ceilings.read_count, 2);
    assert_string_equal(ceilings.reads[1].level, "L3");
    assert_true(ceilings.reads[1].gbps > 0 && ceilings.peaks[LORAPROF_Q4_0].gflops > 0);
    assert_contains(ceilings.omission.message, "from RAM takes 3.00 MiB");
    require(sched_getaffinity(0, sizeof after, &after) == 0);
    assert_true(CPU_EQUAL(&before, &after));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(each_mock_machine_has_its_own_findings),
        tree_test(what_cannot_be_read_is_not_called_fine),
        tree_test(the_driver_decides_what_powersave_means_and_where_boost_is),
        tree_test(settings_are_read_and_their_fixes_work),
        tree_test(load_is_that_of_other_programs),
        tree_test(heat_and_throttling_are_problems_only_while_they_last),
        tree_test(the_baseline_the_noise_and_the_counters_are_judged_too),
        tree_test(whatever_disturbed_a_case_is_one_problem_with_a_fix),
        cmocka_unit_test(ceilings_respect_the_memory_limit_and_restore_the_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
