#include "features/tune/columns.h"

static void fill_step(const void *source, size_t row, struct record *record)
{
    const struct step_rows *const rows = source;
    const struct tuner_step *const step = &rows->steps[row];
    columns_add_shape(record, step->workload, &step->problem);
    record_text(record, "knob", step->knob);
    record_text(record, "from", step->from);
    record_text(record, "to", step->to);
    record_text(record, "reason", step->reason ? step->reason : "a check on the kept settings");
    record_real(record, "gain", step->gain.value);
    record_real(record, "gain_low", step->gain.low);
    record_real(record, "gain_high", step->gain.high);
    record_text(record, "status", step_status_names[step->status]);
    record_text(record, "outcome", step->outcome);
    record_real(record, "predicted_most_gain", step->most_gain);
    record_text(record, "risk", step->risk);
    record_real(record, "stability", step->stability);
    record_text(record, "dtype", dtype_name(step->problem.dtype));
    columns_add_setting(record, &step->problem, rows->facts);
}

struct records step_columns_of(const struct step_rows *rows)
{
    return (struct records){rows->count, fill_step, rows};
}
