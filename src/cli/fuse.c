#include "cli/driver.h"
#include "features/learned/learning_columns.h"
#include "report/print.h"
#include "report/wording.h"

static void print_merging(const struct fusion *fusion)
{
    const struct decision *const decision = &fusion->decision;
    printf("  %s\n", decision->headline);
    for (size_t i = 0; i < decision->reason_count; i++)
        print_sentences(stdout, decision->reasons[i]);
}

static void print_fusion(const struct fusion *fusion)
{
    const struct prediction prediction = fusion->prediction;
    printf("\n%s: %s\n  predicted %+.1f%%", case_title(fusion->workload, &fusion->problem).text,
           choice_name(fusion->choice), 100 * prediction.benefit);
    if (prediction.records == 0)
        printf(" (a guess)");
    else
        printf(" (%zu record%s)", prediction.records, plural(prediction.records));
    if (!isnan(fusion->benefit.low))
        printf(", measured %s", change_text(fusion->benefit).text);
    printf(", threshold %.2g%%, %u passes saved\n", 100 * fusion->threshold, fusion->passes_saved);
    if (fusion->weighs_merging)
        print_merging(fusion);
    else
        print_sentences(stdout, fusion->reason);
    print_sentences(stdout, remark_on_provenance(fusion->provenance).text);
}

static void show(struct driver *driver, const struct fusion *fusion)
{
    driver_save(driver,
                fusion_columns_of(&(struct fusion_rows){engine_facts(driver->engine), fusion, 1}));
    if (driver->prints_table)
        print_fusion(fusion);
}

struct fusing {
    struct driver driver;
    struct fuser fuser;
};

static void record(void *context, const struct case_result *result)
{
    struct fusing *const fusing = context;
    struct driver *const driver = &fusing->driver;
    if (result->stop == STOP_INTERRUPTED)
        return;
    show(driver, &fusing->fuser.last);
    if (driver->prints_table)
        print_sentences(stdout, remark_on_disturbance(result).text);
    for (size_t i = 0; i < result->variant_count; i++) {
        if (result->variants[i].failed) {
            driver->status = report(STATUS_FAILED, &result->variants[i].error);
            break;
        }
    }
}

static void predict(struct fusing *fusing)
{
    const struct fuser *const fuser = &fusing->fuser;
    const size_t count = plan_count(fuser->plan);
    for (size_t i = 0; i < count && !driver_must_stop(&fusing->driver); i++) {
        struct case_spec spec;
        plan_case(fuser->plan, i, &spec);
        const struct fusion fusion =
            fusion_predict(spec.workload, &spec.problem, &fuser->rules, fuser->history);
        show(&fusing->driver, &fusion);
    }
}

static void print_track_record(FILE *stream, const struct fusion_history *history)
{
    const struct track_record track = fusion_history_track_record(history, NULL);
    fprintf(stream, "\nThe history holds %zu measurement%s.", history->count,
            plural(history->count));
    if (track.predictions > 0)
        fprintf(stream, " The last %zu prediction%s a median of %.1f points.", track.predictions,
                track.predictions == 1 ? " erred by" : "s erred by", 100 * track.median_error);
    fputc('\n', stream);
}

static void decide(struct fusing *fusing)
{
    struct driver *const driver = &fusing->driver;
    const struct options *const options = driver->options;
    struct learned *const learned = &driver->learned;
    struct error error;
    if (options->clear) {
        if (learned_clear_history(learned, &error))
            puts("This machine's fusion history is cleared.");
        else
            driver->status = report(STATUS_FAILED, &error);
        return;
    }
    learned_read_history(learned);
    fusing->fuser = (struct fuser){&options->plan, options_fusion_rules(options), &learned->history,
                                   learned_store_record, .context = learned};
    if (!driver_begin(driver, fusion_columns_name, &options->plan))
        return;
    if (options->predict)
        predict(fusing);
    else
        driver_follow(driver, fuser_cases(&fusing->fuser), record, fusing);
    print_track_record(driver_notes(driver), &learned->history);
}

enum status command_fuse(const struct options *options)
{
    struct fusing fusing;
    struct error error;
    if (!fusion_check(&options->plan, &error))
        return report(STATUS_USAGE, &error);
    if (driver_open(&fusing.driver, options, 1))
        decide(&fusing);
    return driver_close(&fusing.driver);
}
