#include "features/check/adapter_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/check/modules.h"
#include "features/check/token_ids.h"
#include "features/check/verdicts.h"
#include "model/read/adapter_files.h"
#include "model/read/hub_folder.h"
#include "model/read/tensor_values.h"

/* More would add memory, and the disk is the limit by then. */
enum { MOST_THREADS = 16 };

struct check_run {
    const struct check_request *request;
    struct progress_hook hook;
    struct adapter_check *check;
    struct weight_file *base, *merged;
    struct scored_model models[CHECKED_MODELS];
    size_t model_count; /* that can be run */
    struct token_text text;
    struct decoder_threads threads;
};

static struct module_sources sources_of(const struct check_run *run)
{
    return (struct module_sources){&run->check->adapter, run->base, run->merged};
}

static bool read_adapter(const struct model_words *words, struct adapter_check *check,
                         struct error *error)
{
    struct adapter_files files;
    struct path path;
    hub_locate(words->adapter, &path);
    const bool has_files = adapter_files_find(path.text, &files, error);
    if (has_files && !*files.weights.text) {
        text_copy(check->adapter.name, sizeof check->adapter.name, files.name);
        error_format(&check->refusal,
                     "it has a config, and no adapter_model.safetensors beside it: download or "
                     "save the whole adapter");
        return true;
    }
    check->is_for_peft = has_files && files.is_for_peft;
    if (!model_source_check(words, error))
        return false;
    if (model_source_read(words, &check->model, &check->adapter, error))
        return model_source_apply(words, &check->model, &check->adapter, error);
    if (check->adapter.has_load_fault)
        check->refusal = *error;
    return check->adapter.has_load_fault;
}

/* Modules that were trained in full can diverge too. */
static bool scan_other_tensors(struct adapter_check *check, struct error *error)
{
    struct tensor_file file;
    bool ok = tensor_file_open(check->adapter.file.text, &file, error);
    for (size_t i = 0; ok && i < file.count && !*check->not_finite.message; i++) {
        bool are_finite;
        ok = tensor_values_are_finite(&file.input, file.tensors[i].location, file.tensors[i].bytes,
                                      &are_finite, error);
        if (ok && !are_finite)
            error_format(&check->not_finite, "%s", file.tensors[i].name);
    }
    tensor_file_close(&file);
    return ok || input_file_add_path(check->adapter.file.text, error);
}

static bool open_merged(struct check_run *run, struct error *error)
{
    const char *const word = run->request->merged;
    struct model model;
    struct adapter none;
    if (!hub_locate(word, &(struct path){""}))
        return FAIL(error, "--merged %.200s does not exist: give the merged model's folder or file",
                    word);
    const bool is_read =
        model_source_load(&(struct model_words){.model = word}, &model, &none, error);
    if (!(is_read && *model.weights.text) && hub_has_entry(word, "adapter_config.json"))
        return FAIL(error,
                    "--merged %.200s holds only an adapter, so nothing was merged: call "
                    "merge_and_unload() before save_pretrained()",
                    word);
    if (!is_read)
        return FAIL(error, "--merged: %s", error->message);
    if (!*model.weights.text)
        return FAIL(error, "--merged %.200s has no weights: give a folder, safetensors or a GGUF",
                    word);
    run->merged = weight_file_open(model.weights.text, error);
    run->check->merged_type = model_type_name(&model);
    text_copy(run->check->merged_name, sizeof run->check->merged_name,
              file_kind_by_name(word) == FILE_TEXT ? model.name : basename(word));
    text_sanitize(run->check->merged_name);
    return run->merged;
}

/* Whether any module can be compared with the file. `why` is for the first that cannot be. */
static bool has_usable_weights(const struct check_run *run, const struct weight_file *file,
                               struct error *why)
{
    const struct adapter *const adapter = &run->check->adapter;
    bool has_any = false;
    for (size_t i = 0; i < adapter->pair_count; i++) {
        struct matrix_layout layout;
        struct row_order order;
        struct error cause;
        const enum lookup lookup =
            check_find_weights(sources_of(run), file, &adapter->pairs[i], &layout, &order, &cause);
        const bool is_usable =
            lookup == LOOKUP_FOUND || (lookup == LOOKUP_ABSENT && file == run->merged);
        has_any |= is_usable;
        if (!is_usable && !*why->message)
            *why = cause;
    }
    return has_any;
}

static bool open_weights(struct check_run *run, struct error *error)
{
    struct adapter_check *const check = run->check;
    const struct check_request *const request = run->request;
    const char *const needing = request->merged      ? "--merged"
                                : request->token_ids ? "--token-ids"
                                                     : "--tokens";
    const bool needs_base = request->merged || request->token_ids ||
                            (request->tokens > 0 && request->tokens != TOKENS_BY_SIZE);
    if (!*check->model.weights.text)
        return !needs_base ||
               FAIL(error,
                    "%s needs the base model's weights: give their folder or GGUF as --model",
                    needing);
    run->base = weight_file_open(check->model.weights.text, error);
    if (!run->base)
        return false;
    check->base_type = model_type_name(&check->model);
    if (!has_usable_weights(run, run->base, &check->unread_base) && needs_base)
        return FAIL(error,
                    "%s needs the base's values, but %.250s: give --model in 16 bits, or as a GGUF "
                    "of a usual type",
                    needing, check->unread_base.message);
    if (!request->merged)
        return true;
    if (!open_merged(run, error))
        return false;
    check->mixes_formats = !run->merged->checkpoint.metadata != !run->base->checkpoint.metadata;
    return has_usable_weights(run, run->merged, &check->unread_merged) ||
           FAIL(error,
                "--merged: %.250s: check the model before it is quantised, or as a GGUF of a usual "
                "type, such as Q4_K_M",
                check->unread_merged.message);
}

static bool choose_text(struct check_run *run, struct error *error)
{
    const struct check_request *const request = run->request;
    struct adapter_check *const check = run->check;
    const size_t vocabulary = run->base->model.sizes[SIZE_VOCABULARY];
    check->is_text_sampled = !request->token_ids;
    check->is_too_large = check->is_text_sampled && request->tokens == TOKENS_BY_SIZE &&
                          model_weights_per_token(&run->base->model) > MOST_SAMPLED_WEIGHTS;
    if (request->token_ids)
        return token_ids_read(request->token_ids, vocabulary ? vocabulary : SIZE_MAX, &run->text,
                              error);
    scoring_shape_text(request->tokens == TOKENS_BY_SIZE ? USUAL_SAMPLED_TOKENS : request->tokens,
                       &run->text);
    return true;
}

static bool open_model(struct check_run *run, enum checked_model which, struct error *why)
{
    const struct file_model_source source = {which == CHECKED_MERGED ? run->merged : run->base,
                                             which == CHECKED_ADAPTED ? &run->check->adapter : NULL,
                                             .cancelled = run->hook.cancelled};
    run->models[which] = (struct scored_model){file_model_open(source, run->text.length, why),
                                               .reference = CHECKED_ADAPTED};
    if (run->models[which].model)
        *why = (struct error){""};
    return run->models[which].model;
}

/* Fails only if a text was asked for. */
static bool open_models(struct check_run *run, struct error *error)
{
    struct adapter_check *const check = run->check;
    const struct check_request *const request = run->request;
    const bool has_base = open_model(run, CHECKED_BASE, &check->not_run);
    bool has_merged =
        has_base && run->merged && open_model(run, CHECKED_MERGED, &check->merged_not_run);
    if (has_merged && !file_model_has_same_sizes(run->models[CHECKED_BASE].model,
                                                 run->models[CHECKED_MERGED].model))
        has_merged = FAIL(&check->merged_not_run, "its sizes or its vocabulary are not the base's");
    check->has_other_norms = has_merged && check->adapter.other_bytes == 0 &&
                             !file_model_has_same_norms(run->models[CHECKED_BASE].model,
                                                        run->models[CHECKED_MERGED].model);
    if (has_base && open_model(run, CHECKED_ADAPTED, &check->not_run))
        run->model_count = has_merged ? CHECKED_MODELS : CHECKED_MERGED;
    if (run->model_count > 0 ||
        (!request->token_ids && (request->tokens == 0 || request->tokens == TOKENS_BY_SIZE)))
        return true;
    return FAIL(error, "%.40s cannot be run: %.300s; drop %s to check the weights alone",
                check->model.name, check->not_run.message,
                request->token_ids ? "--token-ids" : "--tokens");
}

static bool run_models(struct check_run *run, struct error *error)
{
    struct adapter_check *const check = run->check;
    if (run->model_count == 0 || check->is_too_large ||
        (check->is_text_sampled && run->request->tokens == 0))
        return true;
    check->stage = CHECK_SAMPLING;
    if (check->is_text_sampled && !scoring_sample(run->models[CHECKED_BASE].model, run->threads,
                                                  run->request->seed, &run->text, run->hook, error))
        return false;
    check->stage = CHECK_SCORING;
    if (!scoring_run(run->models, run->model_count, run->threads, &run->text, run->hook, error))
        return false;
    check->predicted_tokens = scoring_predicted(&run->text);
    for (size_t i = 0; i < run->model_count; i++)
        check->scores[i] = (struct model_scores){run->models[i].loss, run->models[i].divergence,
                                                 run->models[i].agreement};
    return true;
}

static bool start_threads(struct decoder_threads *threads, struct error *error)
{
    struct topology topology;
    if (!topology_read(&topology, error))
        return false;
    *threads = (struct decoder_threads){.count = size_min(topology.cpu_count, MOST_THREADS),
                                        .settings = loraprof_default_settings(loraprof_isa_best())};
    if (threads->count > 1)
        threads->team = team_open_untimed(threads->count, error);
    return threads->team || threads->count == 1;
}

static bool measure(struct check_run *run, struct error *error)
{
    struct adapter_check *const check = run->check;
    const size_t count = check->adapter.pair_count;
    if (!open_weights(run, error) ||
        (run->base && !(choose_text(run, error) && open_models(run, error))) ||
        (check->adapter.other_bytes > 0 && !scan_other_tensors(check, error)))
        return false;
    check->modules = error_calloc(count * sizeof *check->modules, error);
    if (!check->modules || !start_threads(&run->threads, error) ||
        !check_modules(sources_of(run), run->threads, run->hook, check->modules, error))
        return false;
    check->module_count = count;
    if (!verdicts_give(check, error))
        return false;
    if (check->adapter.changes_base && check->total.verdict == MERGE_OTHER_BASE)
        return FAIL(
            error, "--merged cannot be judged, as the adapter's init_lora_weights changed the base "
                   "weights: give those as --model, or save the adapter with "
                   "path_initial_model_for_weight_conversion");
    return run_models(run, error);
}

bool adapter_check_run(const struct check_request *request, struct progress_hook hook,
                       struct adapter_check *check, struct error *error)
{
    struct check_run run = {request, hook, .check = check};
    struct error cause = {""};
    *check = (struct adapter_check){.total = check_row_named("total")};
    for (enum checked_model i = 0; i < CHECKED_MODELS; i++)
        check->scores[i] = (struct model_scores){NAN, NAN, NAN};
    bool ok = read_adapter(&request->words, check, &cause);
    if (ok && !*check->refusal.message) {
        cause = (struct error){""};
        ok = measure(&run, &cause);
    }
    if (!ok && !progress_hook_is_cancelled(hook))
        *error = cause;
    team_close(run.threads.team);
    for (enum checked_model i = 0; i < CHECKED_MODELS; i++)
        file_model_close(run.models[i].model);
    weight_file_close(run.base);
    weight_file_close(run.merged);
    return ok;
}

void adapter_check_free(struct adapter_check *check)
{
    adapter_free(&check->adapter);
    free(check->modules);
    free(check->kinds);
    check->modules = check->kinds = NULL;
}

bool adapter_check_has_fault(const struct adapter_check *check)
{
    const struct check_row *const total = &check->total;
    return *check->refusal.message || *check->not_finite.message || check->adapter.has_load_fault ||
           total->flaws[FLAW_NOT_FINITE] > 0 || total->flaws[FLAW_ZERO] == total->count;
}

bool adapter_check_passes(const struct adapter_check *check)
{
    return !adapter_check_has_fault(check) &&
           (!*check->merged_name || check->total.verdict == MERGE_MERGED);
}
