#include "features/stress/columns.h"

#include "base/text.h"

static void add_part(struct record *record, const struct stress_rows *rows, size_t row)
{
    const struct case_result *const result = rows->measured.result;
    struct period period = {(float)result->elapsed_ns / NS_PER_S, (float)result->conditions.temp_c,
                            (float)result->conditions.mean_mhz,
                            .ns = {row == 0 ? rows->verdict.before : rows->verdict.after}};
    char part[24] = "";
    if (rows->verdict.test != STRESS_SUSTAINED) {
        text_copy(part, sizeof part, row == 0 ? "calm" : "contested");
    } else if (row < result->timeline.count) {
        period = result->timeline.periods[row];
        text_format(part, sizeof part, "tenth %zu", row + 1);
    }
    record_text(record, "part", part);
    record_real(record, "seconds", (double)period.seconds);
    record_real(record, "mean_ns", (double)period.ns[0].mean);
    record_real(record, "median_ns", (double)period.ns[0].p50);
    record_real(record, "p99_ns", (double)period.ns[0].p99);
    record_real(record, "mhz", (double)period.mhz);
    record_real(record, "temp_c", (double)period.celsius);
}

static void fill(const void *source, size_t row, struct record *record)
{
    const struct stress_rows *const rows = source;
    const struct stress_verdict *const verdict = &rows->verdict;
    columns_add_case(record, rows->measured.result, 0);
    record_text(record, "test", stress_test_names[verdict->test]);
    add_part(record, rows, row);
    record_real(record, "throughput_change_pct", 100 * verdict->throughput.value);
    record_real(record, "throughput_change_low_pct", 100 * verdict->throughput.low);
    record_real(record, "throughput_change_high_pct", 100 * verdict->throughput.high);
    record_real(record, "p99_change_pct", 100 * verdict->p99);
    record_text(record, "outcome", grade_name(verdict->grade));
    record_text(record, "reason", verdict->reason);
    columns_add_machine(record, rows->measured.facts);
}

struct records stress_columns_of(const struct stress_rows *rows)
{
    const size_t tenths = rows->measured.result->timeline.count;
    return (struct records){rows->verdict.test == STRESS_SUSTAINED ? tenths + (tenths == 0) : 2,
                            fill, rows};
}
