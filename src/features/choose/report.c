#include "features/choose/report.h"

#include <stdlib.h>
#include <string.h>

#include "features/cost/remarks.h"
#include "features/cost/table.h"
#include "features/train/report.h"

enum { MARK, TARGETS, RANK, PARAMETERS, FILE_SIZE, ADDS, STEP, PEAK, SERVED, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [MARK] = {"", 1, .is_text = true},
    [TARGETS] = {"targets", 13, .is_text = true},
    [RANK] = {"rank", .width = 4},
    [PARAMETERS] = {"parameters", .drop_order = 2, .format = units_count},
    [FILE_SIZE] = {"file", 8, .drop_order = 3, .format = units_bytes},
    [ADDS] = {"serving", .width = 8},
    [STEP] = {"train step", .format = units_duration},
    [PEAK] = {"train memory", .format = units_bytes},
    [SERVED] = {"adapters", .drop_order = 1},
};

static struct table_cell figure_cell(const struct adapter_choice *choice, size_t column)
{
    const double values[COLUMN_COUNT] = {
        [RANK] = (double)choice->rank,     [PARAMETERS] = choice->parameters,
        [FILE_SIZE] = choice->file_bytes,  [ADDS] = choice->serving.overhead.value,
        [STEP] = choice->step_ns,          [PEAK] = choice->peak_bytes,
        [SERVED] = choice->served_adapters};
    struct table_cell cell = cell_number(values[column]);
    if (!columns[column].format && !isnan(cell.value))
        text_format(cell.text, sizeof cell.text, column == ADDS ? "%+.*f%%" : "%.*f",
                    column == ADDS ? percent_decimals(cell.value, 1) : 0,
                    column == ADDS ? 100 * cell.value : cell.value);
    return cell;
}

static struct table_cell cell_at(const void *context, size_t row, size_t column)
{
    const struct adapter_choice *const choice =
        &((const struct choice_table *)context)->chooser->choices[row];
    const struct table_cell cell = column == MARK
                                       ? cell_text(choice->is_largest ? LARGEST_MARK : "")
                                   : column == TARGETS ? cell_text(choice->set->title)
                                                       : figure_cell(choice, column);
    return cell_styled(cell, choice->is_largest              ? STYLE_GOOD | STYLE_BOLD
                             : choice->grade == GRADE_FAILED ? STYLE_FAINT
                                                             : STYLE_TEXT);
}

struct table choice_table_of(struct choice_table *table, const struct chooser *chooser,
                             bool with_times)
{
    const struct training_options *const training = chooser->request.training;
    table->chooser = chooser;
    memcpy(table->columns, columns, sizeof columns);
    table->columns[ADDS].is_hidden = !with_times;
    table->columns[STEP].is_hidden = !with_times || !training->trains;
    table->columns[PEAK].is_hidden = !training->trains;
    table->columns[SERVED].is_hidden = training->memory_bytes == 0;
    return (struct table){table->columns, COLUMN_COUNT, chooser->count, cell_at, .context = table};
}

struct remark chooser_title(const struct chooser *chooser)
{
    const struct model_cost *const cost = &chooser->cost;
    const struct cost_group group = model_cost_group(cost, 0);
    const struct training_options *const training = chooser->request.training;
    struct remark title = {""};
    SAY(&title, "%s (%s): batch %zu", cost->model->name, cost->model->type, group.batch);
    if (training_has_sequences(training))
        SAY(&title, " of %zu token%s", training->tokens, plural(training->tokens));
    SAY(&title, ", %s, %s adapter", model_cost_type_name(cost, 0).text,
        adapter_dtype_names[group.adapter_dtype]);
    if (training->checkpoints)
        SAY(&title, ", checkpointing");
    if (group.threads > 1)
        SAY(&title, ", %zu threads", group.threads);
    return title;
}

struct remark choice_title(const struct adapter_choice *choice)
{
    struct remark name = {""};
    SAY(&name, "rank %zu on %s", choice->rank, choice->set->title);
    return name;
}

char *choice_config(const struct chooser *chooser, const struct adapter_choice *choice)
{
    const struct problem_details *const details = &chooser->request.plan->details;
    return target_set_config(choice->set, chooser->request.model, choice->rank, details->alpha,
                             details->rslora);
}

/* As "overhead < 5.0% and training in 8.00 GiB". */
static struct remark limits_of(const struct chooser *chooser)
{
    const struct training_options *const training = chooser->request.training;
    struct remark limits = {""};
    for (size_t i = 0; i < chooser->budgets.count; i++) {
        const struct budget budget = chooser->budgets.list[i];
        const struct metric_kind *const kind = &metric_kinds[budget.metric];
        SAY(&limits, "%s%s %c %s", i > 0 ? ", " : "", kind->name, kind->is_floor ? '>' : '<',
            kind->format(budget.limit).text);
    }
    if (training->memory_bytes > 0)
        SAY(&limits, "%s%s in %s", *limits.text ? " and " : "",
            training->trains ? "training" : "serving", units_bytes(training->memory_bytes).text);
    return limits;
}

static void say_why_none(const struct chooser *chooser, struct remark *answer)
{
    const struct training_options *const training = chooser->request.training;
    const struct adapter_choice *smallest = chooser->choices;
    for (size_t i = 0; i < chooser->count; i++)
        if (chooser->choices[i].parameters < smallest->parameters)
            smallest = &chooser->choices[i];
    struct check checks[MAX_CHECKS];
    const size_t count = chooser_check(chooser, smallest, checks);
    SAY(answer, "No choice %s %s.",
        smallest->grade == GRADE_FAILED ? "meets" : "could be judged by", limits_of(chooser).text);
    for (size_t i = 0; i < count; i++)
        if (checks[i].grade == smallest->grade) {
            SAY(answer, " For %s, %s.", choice_title(smallest).text,
                check_describe(&checks[i]).text);
            return;
        }
    const struct train_step step = chooser_step(chooser, smallest);
    if (training->trains)
        SAY(answer, " Even %s, at an estimated %s, does not fit: %s.", choice_title(smallest).text,
            units_bytes(smallest->peak_bytes).text,
            train_memory_advice(&step, training->memory_bytes).text);
    else if (chooser->memory.weight_bytes + smallest->file_bytes > training->memory_bytes)
        SAY(answer,
            " The model's weights leave no room: give a smaller --dtype, or more --memory.");
    else
        SAY(answer, " The KV cache leaves no room: lower --batch or --tokens.");
}

static unsigned disturbances_of(const struct chooser *chooser)
{
    unsigned disturbances = 0;
    for (size_t group = 0; group < chooser->cost.group_count; group++)
        EACH_COST_LINE (line, &chooser->cost, group)
            disturbances |= model_cost_of(&chooser->cost, group, line)->provenance.disturbances;
    for (size_t i = 0; chooser->request.training->trains && i < chooser->count; i++) {
        const struct train_step step = chooser_step(chooser, &chooser->choices[i]);
        disturbances |= train_time_of(&chooser->timings, &step, 0).provenance.disturbances;
    }
    return disturbances;
}

struct remark chooser_answer(const struct chooser *chooser)
{
    const struct adapter_choice *const best = chooser_best(chooser);
    struct remark answer = {""};
    for (size_t i = 0; i < chooser->count && !chooser->is_measured; i++)
        if (chooser->choices[i].grade == GRADE_UNMEASURABLE)
            return answer;
    if (!best) {
        say_why_none(chooser, &answer);
        return answer;
    }
    SAY(&answer, "The largest choice for %s is %s, with %s parameters.", limits_of(chooser).text,
        choice_title(best).text, units_count(best->parameters).text);
    if (!isnan(best->serving.overhead.value))
        SAY(&answer, " It adds an estimated %s to decoding on %s.",
            percent_visible(best->serving.overhead.value).text, model_cost_where(&chooser->cost));
    if (!isnan(best->peak_bytes))
        SAY(&answer, " A training step needs an estimated %s in PEFT",
            units_bytes(best->peak_bytes).text);
    if (!isnan(best->step_ns))
        SAY(&answer, ", and takes about %s on %s", units_duration(best->step_ns).text,
            train_timings_where(&chooser->timings));
    SAY(&answer, "%s", isnan(best->peak_bytes) ? "" : ".");
    if (train_memory_is_close(best->peak_bytes, chooser->request.training->memory_bytes))
        SAY(&answer, " It fits by less than the estimate may be off, so a lower rank is safer.");
    const unsigned disturbances = disturbances_of(chooser);
    if (disturbances)
        SAY(&answer, " Do not trust the times yet: some cases were disturbed (%s).",
            remark_on_causes(disturbances).text);
    return answer;
}

struct remark chooser_legend(const struct chooser *chooser)
{
    const struct training_options *const training = chooser->request.training;
    struct remark legend = {""};
    SAY(&legend,
        LARGEST_MARK " marks each set's largest rank for %s. Every time and memory is an estimate. "
                     "\"serving\" is what the adapter adds to the linear layers on %s",
        limits_of(chooser).text, model_cost_where(&chooser->cost));
    if (training->trains)
        SAY(&legend, ", and \"train step\" is on %s, on this CPU",
            train_timings_where(&chooser->timings));
    SAY(&legend, ".");
    if (training->memory_bytes > 0)
        SAY(&legend, " \"adapters\" is how many can be served at once.");
    if (training->trains && !train_memory_keeps_type(chooser->steps))
        SAY(&legend, " PEFT cannot train on llama.cpp's types, so \"train memory\" is for bf16.");
    return legend;
}

static void print_choices(struct printer *printer, const struct chooser *chooser, bool with_times)
{
    struct choice_table own;
    const struct table table = choice_table_of(&own, chooser, with_times);
    print_title(printer, "%s for %s", with_times ? "Ranks and targets" : "Estimated memory",
                chooser_title(chooser).text);
    print_answer(printer, chooser_answer(chooser).text);
    print_table(printer, &table);
}

void chooser_print_memory(struct printer *printer, const struct chooser *chooser)
{
    print_choices(printer, chooser, false);
}

void chooser_print(struct printer *printer, const struct chooser *chooser,
                   const struct adapter_choice *selected)
{
    const struct training_options *const training = chooser->request.training;
    const struct adapter_choice *const shown = selected ? selected : chooser->choices;
    print_choices(printer, chooser, true);
    print_sentences(printer, chooser_legend(chooser).text);
    if (training->memory_bytes > 0)
        print_sentences(
            printer,
            serving_memory_say(&chooser->memory, training->memory_bytes, shown->file_bytes).text);
    if (training->trains) {
        const struct train_step step = chooser_step(chooser, shown);
        print_sentences(printer, train_memory_caveats(&step).text);
        print_sentences(printer, selected ? train_memory_on_qlora(&step).text : "");
    }
    cost_print_adapter_notes(printer, &chooser->sets.list[chooser->sets.count - 1].adapter);
    char *const config = selected ? choice_config(chooser, selected) : NULL;
    if (config) {
        print_formatted(printer, "In PEFT, %s is:", choice_title(selected).text);
        print_code(printer, "python", config);
    }
    free(config);
}
