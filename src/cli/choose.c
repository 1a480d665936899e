/* `model --choose` */
#include "cli/driver.h"
#include "features/choose/report.h"

/* Only --budget sets the exit status: it fails if no choice meets it. */
static void judge(struct driver *driver, const struct chooser *chooser)
{
    enum grade best = GRADE_FAILED;
    for (size_t i = 0; i < chooser->count; i++)
        best = chooser->choices[i].grade < best ? chooser->choices[i].grade : best;
    if (driver->options->budgets.count > 0 && chooser->is_measured)
        driver_judge(driver, best,
                     best == GRADE_FAILED
                         ? "no choice meets the budget: loosen it, or give a smaller --rank"
                         : "no choice can be judged: give a budget on overhead, median or memory");
}

static void measure(struct driver *driver, struct chooser *chooser)
{
    struct check checks[MAX_CHECKS];
    driver_warn_unmeasurable(checks, chooser_check(chooser, chooser->choices, checks));
    if (!driver_begin(driver, NULL))
        return;
    /* Markdown is held until the end, when the whole table is there too. */
    if (driver->prints_table && !driver->options->markdown &&
        training_has_sequences(&driver->options->training))
        chooser_print_memory(&driver->printer, chooser);
    driver_flush(driver);
    driver_follow(driver, chooser_cases(chooser), NULL, NULL);
    driver_save(driver,
                choice_columns_of(&(struct choice_rows){engine_facts(driver->engine), chooser}));
    if (driver->prints_table)
        chooser_print(&driver->printer, chooser,
                      *chooser_answer(chooser).text ? chooser_best(chooser) : NULL);
    judge(driver, chooser);
    if (*chooser_error(chooser)->message)
        driver_fail(driver, chooser_error(chooser));
}

enum status command_choose(const struct options *options)
{
    struct chooser chooser = {.count = 0};
    struct driver driver;
    struct error error;
    enum status status;
    if (model_cost_check_providers(&options->plan.selection, &error) &&
        chooser_open(&chooser, options_choose_request(options), &error)) {
        if (driver_open(&driver, options, 1))
            measure(&driver, &chooser);
        status = driver_close(&driver);
    } else {
        status = report(STATUS_USAGE, &error);
    }
    chooser_free(&chooser);
    return status;
}
