#include "support/check.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/sizes.h"
#include "machine/counters.h"

static int refusal, kernel_end;

static int refuse(struct perf_event_attr *event, int group)
{
    (void)event, (void)group;
    errno = refusal;
    return -1;
}

/* A CPU that cannot count cache references. What the test sends is what the group reads. */
static int open_socket(struct perf_event_attr *event, int group)
{
    assert_true(event->exclude_kernel && !event->inherit);
    assert_int_equal(group < 0, event->config == PERF_COUNT_HW_CPU_CYCLES);
    if (group >= 0)
        return event->config == PERF_COUNT_HW_CACHE_REFERENCES ? -1 : dup(group);
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    kernel_end = ends[1];
    return ends[0];
}

static int open_page_faults(struct perf_event_attr *event, int group)
{
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_PAGE_FAULTS;
    return (int)syscall(SYS_perf_event_open, event, 0, -1, group, 0);
}

static struct counter_totals read_as(const struct counters *counters, uint64_t enabled,
                                     uint64_t running, uint64_t cycles, uint64_t instructions)
{
    const uint64_t group[] = {3, enabled, running, cycles, instructions, cycles / 100};
    require(write(kernel_end, group, sizeof group) == sizeof group);
    return counters_read(counters);
}

TEST(a_refusal_names_its_fix)
{
    struct counters counters;
    struct error error;
    refusal = EACCES;
    assert_false(counters_open(&counters, refuse, &error));
    assert_true(counters.is_forbidden);
    assert_contains(error.message, "perf_event_paranoid");
    refusal = ENOENT;
    assert_false(counters_open(&counters, refuse, &error));
    assert_false(counters.is_forbidden);
    assert_contains(error.message, "virtual PMU");
    const struct counter_totals none = counters_read(&counters);
    assert_true(isnan(counters_instructions_per_cycle(&none)));
    counters_close(&counters);
}

TEST(multiplexed_counts_are_scaled_for_each_interval)
{
    struct counters counters;
    struct error error;
    require(counters_open(&counters, open_socket, &error));
    const struct counter_totals first = read_as(&counters, 900, 900, 5000, 5000);
    const struct counter_totals starved = read_as(&counters, 950, 900, 5000, 5000);
    const struct counter_totals last = read_as(&counters, 1000, 925, 6000, 7500);
    counters_close(&counters);
    close(kernel_end);

    struct counter_totals sum = {0};
    counters_add(&sum, &first, &starved);
    assert_true(isnan(counters_value(&sum, COUNTER_CYCLES)));
    counters_add(&sum, &starved, &last);
    counters_add(&sum, &last, &(struct counter_totals){0});
    assert_near(counters_value(&sum, COUNTER_CYCLES), 4000, 0);
    assert_near(counters_value(&sum, COUNTER_CACHE_MISSES), 40, 0);
    assert_near(counters_instructions_per_cycle(&sum), 2.5, 0);
    assert_true(isnan(counters_cache_hit_rate(&sum)));
}

TEST(more_misses_than_references_give_no_rate)
{
    struct counter_totals totals = {1, 1, {0, 0, 100, 25}, .present = 0xf};
    assert_near(counters_cache_hit_rate(&totals), 0.75, 0);
    totals.counts[COUNTER_CACHE_MISSES] = 101;
    assert_true(isnan(counters_cache_hit_rate(&totals)));
}

TEST(the_kernel_counts_a_group_of_software_events)
{
    struct counters counters;
    struct error error;
    if (!counters_open(&counters, open_page_faults, &error))
        skip();
    struct arena arena = {0};
    arena_take(&arena, 1, MIB);
    const struct counter_totals before = counters_read(&counters);
    require(arena_map(&arena, &error));
    const struct counter_totals after = counters_read(&counters);
    arena_unmap(&arena);
    counters_close(&counters);
    struct counter_totals sum = {0};
    counters_add(&sum, &before, &after);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        assert_true(counters_value(&sum, counter) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_names_its_fix),
        cmocka_unit_test(multiplexed_counts_are_scaled_for_each_interval),
        cmocka_unit_test(more_misses_than_references_give_no_rate),
        cmocka_unit_test(the_kernel_counts_a_group_of_software_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
