#include "features/choose/target_sets.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/block_design.h"
#include "model/module_name.h"
#include "model/read/adapter_config.h"
#include "report/wording.h"

/* Whether PEFT would take it for a layer of the text model that is not in those places. */
static bool names_another(const struct model *model, unsigned places, const char *ending)
{
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++)
        if (layer->per_token > 0 && !(block_places_of(layer) & places) &&
            module_name_ends_with(layer->module, ending))
            return true;
    return false;
}

/* As few of its last words as name only those places. */
static const char *shortest_name(const struct model *model, unsigned places, const char *module)
{
    for (const char *end = module + strlen(module); end > module; end--)
        if (*end == '.' && !names_another(model, places, end + 1))
            return end + 1;
    return module;
}

/* Each name follows a comma. */
static void list_names(const struct model *model, unsigned places, char *names, size_t size)
{
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        char name[MODULE_NAME_SIZE + 2];
        if (!(block_places_of(layer) & places))
            continue;
        text_format(name, sizeof name, ",%s,", shortest_name(model, places, layer->module));
        if (!strstr(names, name))
            text_append(names, size, "%s", name + 1);
    }
}

/* A vision tower often has the same names, and text never passes through it. */
static void leave_out_towers(const struct model *model, unsigned places, char *names, size_t size)
{
    bool is_nested = false, is_shared = false;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        char name[MODULE_NAME_SIZE + 2];
        text_format(name, sizeof name, ",%s,", module_name_last_word(layer->module));
        is_nested |= block_places_of(layer) & places && strstr(layer->module, "language_model.");
        is_shared |= layer->per_token == 0 && strstr(names, name);
    }
    names[strlen(names) - 1] = '\0';
    if (!is_nested || !is_shared)
        return;
    for (char *comma = names + 1; (comma = strchr(comma, ','));)
        *comma = '|';
    struct remark pattern = {""};
    SAY(&pattern, ",.*language_model.*[.](%s)", names + 1);
    text_copy(names, size, pattern.text);
}

static bool add_set(struct target_sets *sets, const struct model *model, const char *title,
                    const char *targets, struct error *error)
{
    struct target_set *const set = &sets->list[sets->count++];
    *set = (struct target_set){title, .targets = error_calloc(strlen(targets) + 1, error)};
    if (!set->targets)
        return false;
    memcpy(set->targets, targets, strlen(targets) + 1);
    if (!model_source_apply(&(struct model_words){.targets = targets}, model, &set->adapter, error))
        return false;
    if (sets->count > 1 &&
        adapter_totals(&set->adapter).modules == adapter_totals(&set[-1].adapter).modules) {
        adapter_free(&set->adapter);
        free(set->targets);
        sets->count--;
    }
    return true;
}

bool target_sets_open(struct target_sets *sets, const struct model *model, const char *own,
                      struct error *error)
{
    static const unsigned usual[] = {PLACE_QUERY | PLACE_VALUE, PLACES_IN_ATTENTION};
    *sets = (struct target_sets){.count = 0};
    if (own)
        return add_set(sets, model, "your targets", own, error);
    bool is_fused = false;
    for (size_t i = 0; i < model->layer_count; i++)
        is_fused |= block_places_of(&model->layers[i]) == PLACES_BEFORE_ATTENTION;
    const char *const titles[] = {is_fused ? "q, k and v" : "q and v", "all attention"};
    for (size_t i = 0; i < COUNT_OF(usual) && model->names != NAMES_IN_GGUF; i++) {
        char names[4 * MODULE_NAME_SIZE] = ",";
        list_names(model, usual[i], names, sizeof names);
        leave_out_towers(model, usual[i], names, sizeof names);
        if (*names && !add_set(sets, model, titles[i], names + 1, error))
            return false;
    }
    return add_set(sets, model, "all linear", "all-linear", error);
}

void target_sets_free(struct target_sets *sets)
{
    for (size_t i = 0; i < sets->count; i++) {
        adapter_free(&sets->list[i].adapter);
        free(sets->list[i].targets);
    }
    sets->count = 0;
}

/* JSON's strings and lists are Python's too. */
static char *targets_in_python(const char *targets)
{
    const bool is_all = strcasecmp(targets, "all-linear") == 0;
    json_t *const value = is_all || strpbrk(targets, TARGETS_REGEX_MARKS)
                              ? json_string(is_all ? "all-linear" : targets)
                              : json_array();
    for (const char *at = targets; json_is_array(value) && *(at += strspn(at, TARGETS_GAPS));
         at += strcspn(at, TARGETS_GAPS))
        json_array_append_new(value, json_stringn(at, strcspn(at, TARGETS_GAPS)));
    char *const text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
    return text;
}

/* PEFT's task_type, for a model that has one of its own. */
static const char *task_of(const struct model *model)
{
    bool has_logits = false, is_encoder = false;
    for (size_t i = 0; i < model->layer_count; i++) {
        has_logits |= model->layers[i].gives_logits;
        is_encoder |= block_is_encoders(model, &model->layers[i]);
    }
    if (model->class == CLASS_SEQUENCE)
        return "SEQ_CLS";
    if (!has_logits || !is_encoder)
        return has_logits ? "CAUSAL_LM" : NULL;
    return strstr(model->type, "t5") ? "SEQ_2_SEQ_LM" : NULL;
}

char *target_set_config(const struct target_set *set, const struct model *model, size_t rank,
                        double alpha, bool rslora)
{
    char *const targets = targets_in_python(set->targets), *config = NULL;
    const char *const task = task_of(model);
    if (targets &&
        asprintf(&config, "LoraConfig(r=%zu, lora_alpha=%.9g, %starget_modules=%s%s%s%s)", rank,
                 alpha > 0 ? alpha : 2 * (double)rank, rslora ? "use_rslora=True, " : "", targets,
                 task ? ", task_type=\"" : "", task ? task : "", task ? "\"" : "") < 0)
        config = NULL;
    free(targets);
    return config;
}
