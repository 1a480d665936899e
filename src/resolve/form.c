#include "resolve/form.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

/* Options that suit only some workloads or devices. */
static const char *const workload_options[] = {
    "--dtype", "--adapter-dtype", "--threads", "--skewed",
    "--dx",    "--launch",        "--impl",    "--baseline"};

/* Options that give the sizes, unless --dim does. */
static const char *const size_options[] = {"--model", "--adapter", "--targets"};

static bool copy_line(struct form *form, const struct option_line *line, struct error *error)
{
    size_t bytes = 1;
    for (size_t i = 0; i < option_count; i++)
        bytes += line->given[i] ? strlen(line->given[i]) + 1 : 0;
    char *text = form->texts = error_calloc(bytes, error);
    for (size_t i = 0; text && i < option_count; i++) {
        if (!line->given[i])
            continue;
        form->line.given[i] = text;
        text = stpcpy(text, line->given[i]) + 1;
    }
    return text;
}

static bool try_line(struct form *form, const struct option_line *line, struct error *error)
{
    options_free(&form->options);
    return options_from_words(form->command, &(struct words){.line = *line}, form->cache,
                              &form->options, error);
}

/* If the whole line fails, drops the workload's options and puts back each one that works. */
static bool use_what_suits(struct form *form, const struct option_line *line, const char *changed,
                           struct error *error)
{
    if (try_line(form, line, error))
        return true;
    struct option_line kept = *line;
    for (size_t i = 0; i < COUNT_OF(workload_options); i++)
        if (!changed || strcmp(changed, workload_options[i]) != 0)
            line_set(&kept, workload_options[i], NULL);
    if (!try_line(form, &kept, error))
        return false;
    for (size_t row = 0; row < option_count; row++) {
        if (kept.given[row] || !line->given[row])
            continue;
        kept.given[row] = line->given[row];
        if (!try_line(form, &kept, error))
            kept.given[row] = NULL;
    }
    return try_line(form, &kept, error);
}

/* --dim replaces a model's sizes, but its weights still choose the number type. */
static bool use_sizes_of_dim(struct form *form, struct option_line line, const char *changed,
                             struct error *error)
{
    struct option_line whole = line;
    struct options model = {.command = form->command};
    line_set(&whole, "--dim", NULL);
    const bool has_files = (line_get(&line, "--model") || line_get(&line, "--adapter")) &&
                           options_from_words(form->command, &(struct words){.line = whole},
                                              form->cache, &model, &(struct error){""});
    const bool has_types = has_files && model.plan.model;
    for (size_t i = 0; i < COUNT_OF(size_options); i++)
        line_set(&line, size_options[i], NULL);
    if (has_types)
        line_set(&line, "--dtype",
                 dtype_name(dtype_of_choice(model.plan.axes[AXIS_DTYPE].values[0])));
    if (has_files && model.plan.axes[AXIS_ADAPTER_DTYPE].values[0] != ADAPTER_F32 &&
        !line_get(&line, "--adapter-dtype"))
        line_set(&line, "--adapter-dtype",
                 adapter_dtype_names[model.plan.axes[AXIS_ADAPTER_DTYPE].values[0]]);
    const bool is_used = use_what_suits(form, &line, changed, error);
    if (is_used && has_types && model.plan.has_stored_types) {
        form->options.plan.has_stored_types = true;
        form->options.plan.model = model.plan.model;
        model.plan.model = NULL;
        memcpy(form->options.model.warning, model.model.warning, sizeof model.model.warning);
    }
    options_free(&model);
    return is_used;
}

/* Otherwise a --tokens that the Model view holds is for the check behind it. */
static bool has_sequences(const struct option_line *line)
{
    return line_get(line, "--train") || line_get(line, "--checkpointing") ||
           line_get(line, "--memory");
}

static bool use_line(struct form *form, const char *changed, struct error *error)
{
    struct option_line line = form->line;
    if (form->implied && !line_get(&line, form->implied))
        line_set(&line, form->implied, option_named(form->implied)->fallback);
    for (size_t i = 0; i < option_count; i++)
        if (!(option_table[i].commands & form->command))
            line.given[i] = NULL;
    if (form->command == FOR_MODEL && !has_sequences(&line) &&
        !(changed && strcmp(changed, "--tokens") == 0))
        line_set(&line, "--tokens", NULL);
    if (!line_get(&line, "--dim"))
        return use_what_suits(form, &line, changed, error);
    /* An adapter stays in force if --dim is one of its shapes, so that its tensors are used. */
    if (line_get(&line, "--adapter") && use_what_suits(form, &line, changed, error))
        return true;
    return use_sizes_of_dim(form, line, changed, error);
}

bool form_derive(const struct form *like, const struct option_line *line, const char *changed,
                 struct form *form, struct error *error)
{
    struct error cause;
    *form = (struct form){like->command, like->implied, .cache = like->cache};
    if (copy_line(form, line, &cause) && use_line(form, changed, &cause))
        return true;
    *error = cause;
    form_free(form);
    return false;
}

void form_free(struct form *form)
{
    options_free(&form->options);
    free(form->texts);
    form->texts = NULL;
}

struct option_line form_line_with(const struct form *form, const char *name, const char *text)
{
    struct option_line line = form->line;
    line_set(&line, name, text);
    for (size_t i = 0; i < COUNT_OF(size_options) && text; i++)
        if (strcmp(name, size_options[i]) == 0)
            line_set(&line, "--dim", NULL);
    return line;
}
