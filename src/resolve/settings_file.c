#include "resolve/settings_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"

bool settings_may_hold(const struct option_row *row)
{
    static const char *const unsaved[] = {
        "--csv",           "--json",        "--force",     "--sysroot",      "--help",
        "--version",       "--no-settings", "--url",       "--served-model", "--served-adapters",
        "--timeout",       "--merged",      "--token-ids", "--tokens",       "--train",
        "--checkpointing", "--choose",      "--memory"};
    for (size_t i = 0; i < COUNT_OF(unsaved); i++)
        if (strcmp(row->name, unsaved[i]) == 0)
            return false;
    return row->commands & FOR_UI;
}

static const char *key_of(const struct option_row *row)
{
    return row->name + strlen("--");
}

/* NULL, with the reason, for a line that names no setting. */
static const struct option_row *row_of(const struct ini_line *line, struct error *error)
{
    const char *names[MAX_OPTIONS];
    const struct option_row *rows[MAX_OPTIONS];
    size_t count = 0, index;
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (settings_may_hold(row)) {
            rows[count] = row;
            names[count++] = key_of(row);
        } else if (line->key && strcasecmp(line->key, key_of(row)) == 0) {
            error_format(error, "%s is no setting: give it on the command line", row->name);
            return NULL;
        }
    }
    if (!line->key)
        error_format(error, "expected NAME = VALUE");
    else if (text_choose(line->key + strspn(line->key, "-"), names, count, "setting", &index,
                         error))
        return rows[index];
    return NULL;
}

/* Converts a value to the text of an option_line: a switch becomes "" or NULL. */
static bool value_of(const struct option_row *row, const char *value, const char **text,
                     struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    size_t index;
    *text = value;
    if (row->argument)
        return true;
    if (!text_choose(value, words, COUNT_OF(words), "value", &index, error))
        return FAIL(error, "%s is true or false", key_of(row));
    *text = index % 2 ? "" : NULL;
    return true;
}

static bool check_lines(struct ini_file *file, struct error *cause)
{
    size_t settings = 0, others = 0;
    for (size_t i = 0; i < file->count; i++) {
        settings += file->lines[i].key != NULL;
        others += !file->lines[i].key && !file->lines[i].is_ignored;
    }
    file->is_damaged = others > 0 && settings == 0;
    return file->is_damaged ? FAIL(cause, "no line is NAME = VALUE")
                            : ini_lines_check_format(file, SETTINGS_FORMAT, cause);
}

/* True if the file may be used and replaced. A missing or damaged one comes back empty. */
static bool open_file(const char *path, struct ini_file *file, struct listener listener,
                      struct error *error)
{
    struct error cause;
    *file = (struct ini_file){0};
    if (save_is_absent(path) || (ini_lines_read(path, file, &cause) && check_lines(file, &cause)))
        return true;
    const bool is_damaged = file->is_damaged;
    ini_lines_free(file);
    if (!is_damaged)
        return FAIL(error, "%.300s is left alone, and not used (%.100s): move it to start afresh",
                    path, cause.message);
    return save_set_aside(path, cause.message, listener, error);
}

/* A later line wins. That may surprise, since some options add up when repeated as flags. */
static void warn_of_repeat(const struct settings *settings, const struct option_row *row,
                           const char *path, size_t index, struct listener listener)
{
    char why[128];
    text_format(why, sizeof why, "line %zu sets %s again, and overrides this line%s", index + 1,
                key_of(row), row->repeats ? ": join the values with commas" : "");
    ini_lines_warn(listener, path, settings->line_index[row - option_table], why);
}

/* Expands a leading ~, which a shell would have done for a flag. */
static bool expand_home(struct settings *settings, const struct option_row *row, const char **text,
                        struct error *error)
{
    if (!*text || **text != '~')
        return true;
    struct path **const path = &settings->expanded[row - option_table];
    if (!*path)
        *path = error_calloc(sizeof **path, error);
    if (!*path)
        return false;
    **path = path_expand(*text);
    *text = (*path)->text;
    return true;
}

static void read_settings(const char *path, struct settings *settings, struct listener listener)
{
    struct error fault;
    if (!open_file(path, &settings->file, listener, &fault))
        listener_warn(listener, &fault);
    for (size_t i = 0; i < settings->file.count; i++) {
        const struct ini_line *const line = &settings->file.lines[i];
        if (line->is_ignored || ini_lines_is_format(line))
            continue;
        const struct option_row *const row = row_of(line, &fault);
        const char *text;
        if (!row || !value_of(row, line->value, &text, &fault) ||
            !expand_home(settings, row, &text, &fault)) {
            ini_lines_warn(listener, path, i, fault.message);
            if (row)
                line_set(&settings->rejected, row->name, line->value);
            continue;
        }
        if (line_get(&settings->line, row->name))
            warn_of_repeat(settings, row, path, i, listener);
        line_set(&settings->line, row->name, text);
        settings->line_index[row - option_table] = i;
    }
}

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
    line_default_to_example(&flags.line);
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
        read_settings(startup->path.text, &startup->settings, listener);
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

    for (size_t i = 0; i < option_count; i++)
        free(startup->settings.expanded[i]);
    ini_lines_free(&startup->settings.file);
}

struct edit {
    const struct option_line *line, *rejected;
    const char *only;
    bool is_written[MAX_OPTIONS];
};

static bool touches(const struct edit *edit, const struct option_row *row)
{
    return row && settings_may_hold(row) && (!edit->only || strcmp(edit->only, row->name) == 0);
}

/* A later loraprof may accept the value, so its line stays until the user sets that option. */
static bool keeps_rejected(const struct edit *edit, const struct option_row *row, const char *value)
{
    const char *const rejected = line_get(edit->rejected, row->name);
    return rejected && strcmp(rejected, value) == 0 && !line_get(edit->line, row->name);
}

static void write_setting(FILE *stream, struct edit *edit, const struct option_row *row,
                          const char *comment)
{
    const char *const text = line_get(edit->line, row->name);
    if (text && !edit->is_written[row - option_table])
        fprintf(stream, "%s = %s%s\n", key_of(row), row->argument ? text : "true", comment);
    else if (*comment)
        fprintf(stream, "%s\n", comment + strspn(comment, " \t"));
    edit->is_written[row - option_table] = true;
}

static void write_lines(FILE *stream, const struct ini_file *file, struct edit *edit)
{
    const struct ini_line *const end = file->lines ? file->lines + file->count : NULL;
    bool has_format = false;
    for (const struct ini_line *line = file->lines; line != end; line++)
        has_format |= ini_lines_is_format(line);
    if (file->count == 0)
        fputs("# The screen's settings: any option of `loraprof --help`, without its dashes.\n",
              stream);
    if (!has_format)
        fprintf(stream, INI_FORMAT_KEY " = %d\n", SETTINGS_FORMAT);
    for (const struct ini_line *line = file->lines; line != end; line++) {
        struct error ignored;
        const struct option_row *const row = row_of(line, &ignored);
        if (touches(edit, row) && !keeps_rejected(edit, row, line->value))
            write_setting(stream, edit, row, line->comment);
        else
            fprintf(stream, "%s\n", line->text);
    }
    for (const struct option_row *row = option_table; row < option_table + option_count; row++)
        if (touches(edit, row))
            write_setting(stream, edit, row, "");
}

static bool check_texts(const struct edit *edit, struct error *error)
{
    for (size_t i = 0; i < option_count; i++) {
        const char *const text = edit->line->given[i];
        if (text && touches(edit, &option_table[i]) && !ini_lines_can_hold(text))
            return FAIL(error,
                        "%s '%.200s' would be misread from the file: use a value without line "
                        "breaks, comment marks, or quotes or spaces at its ends",
                        option_table[i].name, text);
    }
    return true;
}

static bool replace(const char *path, const struct ini_file *file, struct edit *edit,
                    struct error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    if (stream)
        write_lines(stream, file, edit);
    const bool is_saved = stream && fclose(stream) == 0
                              ? save_atomically(path, text, length, error)
                              : FAIL(error, "no memory to save the settings: close something");
    free(text);
    return is_saved;
}

bool settings_write(const char *path, const struct option_line *line, const char *only,
                    const struct option_line *rejected, struct listener listener,
                    struct error *error)
{
    struct edit edit = {line, rejected, only, {false}};
    const int lock = check_texts(&edit, error) ? save_lock(path, &system_clock, error) : -1;
    if (lock < 0)
        return false;
    struct ini_file file;
    const bool is_saved =
        open_file(path, &file, listener, error) && replace(path, &file, &edit, error);
    ini_lines_free(&file);
    save_unlock(lock);
    return is_saved;
}
