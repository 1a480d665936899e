#include "resolve/startup.h"

#include "base/save.h"
#include "base/sizes.h"

/* A flag overrides the same setting, and any other that would override or contradict it. */
static void drop_overridden(struct option_line *line, const struct option_line *flags)
{
    static const struct {
        const char *flag, *settings[8];
    } conflicts[] = {
        {"--dim", {"--model", "--adapter", "--targets"}},
        {"--model", {"--dim", "--adapter"}},
        {"--targets", {"--dim", "--adapter"}},
        {"--adapter", {"--dim", "--model", "--targets", "--rank", "--alpha", "--rslora"}},
    };
    for (size_t i = 0; i < option_count; i++)
        if (flags->given[i])
            line->given[i] = NULL;
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        for (const char *const *name = conflicts[i].settings; *name; name++)
            if (line_get(flags, conflicts[i].flag))
                line_set(line, *name, NULL);
}

static bool try_settings(struct startup *startup, const struct option_line *settings,
                         struct words flags, struct resolve_cache *cache, struct error *error)
{
    for (size_t i = 0; i < option_count; i++)
        if (settings->given[i])
            flags.line.given[i] = settings->given[i];
    options_free(&startup->options);
    return options_from_words(FOR_UI, &flags, cache, &startup->options, error);
}

/* Adds the settings one by one, in the table's order, and drops each that causes an error. */
static void drop_bad_settings(struct startup *startup, struct words flags,
                              struct resolve_cache *cache, struct listener listener)
{
    struct settings *const settings = &startup->settings;
    struct option_line kept = {{0}};
    for (size_t i = 0; i < option_count; i++) {
        struct error fault;
        kept.given[i] = settings->line.given[i];
        if (!kept.given[i] || try_settings(startup, &kept, flags, cache, &fault))
            continue;
        kept.given[i] = NULL;
        settings->rejected.given[i] = settings->file.lines[settings->line_index[i]].value;
        ini_lines_warn(listener, startup->path.text, settings->line_index[i], fault.message);
    }
    settings->line = kept;
}

bool startup_load(const struct words *flags, struct resolve_cache *cache, struct startup *startup,
                  struct listener listener, struct error *error)
{
    struct option_line *const settings = &startup->settings.line;
    if (save_path(HOME_CONFIG, "settings.ini", &startup->path, error) &&
        !words_have(flags, "--no-settings"))
        settings_read(startup->path.text, &startup->settings, listener);
    drop_overridden(settings, &flags->line);
    if (try_settings(startup, settings, *flags, cache, error))
        return true;
    /*
     * Flags that fail alone may be wrong, or may need a setting (as --dx needs a workload). The
     * settings are then checked without them, so that none is blamed for a flag's error.
     */
    const bool flags_work = try_settings(startup, &(struct option_line){{0}}, *flags, cache, error);
    drop_bad_settings(startup, flags_work ? *flags : (struct words){.operand_count = 0}, cache,
                      listener);
    return try_settings(startup, settings, *flags, cache, error);
}

void startup_free(struct startup *startup)
{
    options_free(&startup->options);

    settings_free(&startup->settings);
}
