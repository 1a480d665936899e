#include "tui/dialogs/prompt.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/text.h"
#include "tui/glyphs.h"
#include "tui/input.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

enum { WIDTH = 66, LIST_WIDTH = 84, NAME_WIDTH = 14 };

struct prompt *prompt_open(struct ui *ui, const char *title,
                           bool (*accept)(struct pane *pane, const char *text, struct error *error))
{
    ui->prompt = (struct prompt){.accept = accept};
    text_copy(ui->prompt.title, sizeof ui->prompt.title, title);
    return &ui->prompt;
}

static bool accept_field(struct pane *pane, const char *text, struct error *error)
{
    return !*text || field_set(pane, &pane->ui->prompt.field, text, error);
}

static void describe_values(struct prompt *prompt, const struct option_row *row)
{
    char *const hint = prompt->hint;
    const size_t size = sizeof prompt->hint;
    const bool is_list = row && strcmp(row->argument, "LIST") == 0;
    for (size_t i = 0; i < prompt->choices.count && !prompt->choices.summaries[0]; i++)
        text_append(hint, size, "%s%s", i ? ", " : " One of ", prompt->choices.names[i]);
    if (prompt->choices.count > 0 && !prompt->choices.summaries[0])
        text_append(hint, size, is_list ? ", or a list of them." : ".");
    if (!row || prompt->choices.count > 0)
        return;
    if (!is_list || row->limits.max == 0)
        text_append(hint, size, " It sets: %s.", row->help);
    if (row->limits.min > 0)
        text_append(hint, size, " From %" PRIu64 " to %" PRIu64 ".", row->limits.min,
                    row->limits.max);
    if (is_list && (prompt->field.steps || row->limits.max > 0))
        text_append(hint, size, " A list (2,8,16) or a range (1..64, 8..64+8) makes a sweep.");
}

void prompt_for_field(struct pane *pane, const struct field *field, bool edits)
{
    const struct option_row *const row = field->option ? option_named(field->option) : NULL;
    /* A switch has nothing to type. */
    if (row && !row->argument) {
        field_step(pane, field, true);
        return;
    }
    const char *const typed = row ? pane_option(pane, row->name) : NULL;
    struct prompt *const prompt = prompt_open(pane->ui, "", accept_field);
    prompt->field = *field;
    prompt->choices = field_choices(pane, field);
    prompt->is_path = row && option_takes_path(row);
    text_format(prompt->title, sizeof prompt->title, "Set %s%s",
                *field->full_name == '-' ? "" : "the ", field->full_name);
    text_format(prompt->hint, sizeof prompt->hint, "Now %s.", field_text(pane, field).text);
    describe_values(prompt, row);
    if (edits && typed && strlen(typed) < sizeof prompt->typed)
        text_copy(prompt->typed, sizeof prompt->typed, typed);
}

void prompt_edit_line(char *text, size_t size, int key)
{
    size_t length = strlen(text);
    if (key == INPUT_CTRL_U) {
        length = 0;
    } else if (key == INPUT_BACKSPACE) {
        while (length > 0 && glyph_continues(text[--length]))
            continue;
    } else if (key >= ' ' && key <= 0xff && length + 1 < size) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

static void accept(struct ui *ui)
{
    struct prompt *const prompt = &ui->prompt;
    struct pane *const pane = ui->shown;
    char line[PROMPT_SIZE];
    text_copy(line, sizeof line, prompt->typed);
    const char *const text = text_trim(line);
    if (!prompt->accept(pane, prompt->is_path ? path_expand(text).text : text, &prompt->fault))
        return;
    prompt->accept = NULL;
    if (ui->shown != pane)
        ui->dialog.kind = NULL;
}

/* What Tab adds to a name or a path. */
struct completion {
    size_t count;            /* of the names that start as typed */
    char rest[NAME_MAX + 2]; /* the continuation that they share */
    char names[256];         /* the first few */
};

static void offer(struct completion *completion, const char *start, const char *name)
{
    if (!text_starts_with(name, start))
        return;
    const char *const rest = name + strlen(start);
    if (completion->count++ == 0)
        text_copy(completion->rest, sizeof completion->rest, rest);
    size_t shared = 0;
    while (rest[shared] && rest[shared] == completion->rest[shared])
        shared++;
    while (shared > 0 && glyph_continues(rest[shared]))
        shared--;
    completion->rest[shared] = '\0';

    char *const names = completion->names;
    if (strstr(names, "  …"))
        return;
    const bool fits = strlen(names) + strlen(name) + sizeof "    …" < sizeof completion->names;
    text_append(names, sizeof completion->names, "%s%s", *names ? "  " : "", fits ? name : "…");
}

/* Completes the last item of a comma-separated list. */
static struct completion completion_of_name(const char *typed, const char *const *names,
                                            size_t count)
{
    const char *const comma = strrchr(typed, ',');
    struct completion completion = {.count = 0};
    for (size_t i = 0; i < count; i++)
        offer(&completion, comma ? comma + 1 : typed, names[i]);
    return completion;
}

/* A folder's name ends in a slash. Hidden names are offered only after a dot. */
static struct completion completion_of_path(const char *typed)
{
    const char *const slash = strrchr(typed, '/');
    const char *const start = slash ? slash + 1 : typed;
    struct path folder = {"."};
    if (slash)
        folder = path_expand(formatted("%.*s", (int)(start - typed), typed).text);
    struct completion completion = {.count = 0};
    struct dirent **entries = NULL;
    const int count = scandir(folder.text, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *const entry = entries[i]->d_name;
        if (text_starts_with(entry, start) && (*entry != '.' || *start == '.'))
            offer(&completion, start,
                  formatted("%s%s", entry,
                            path_is_folder(path_join(folder.text, entry).text) ? "/" : "")
                      .text);
        free(entries[i]);
    }
    free(entries);
    return completion;
}

static void complete(struct prompt *prompt)
{
    const struct completion completion =
        prompt->is_path
            ? completion_of_path(prompt->typed)
            : completion_of_name(prompt->typed, prompt->choices.names, prompt->choices.count);
    text_append(prompt->typed, sizeof prompt->typed, "%s", completion.rest);
    if (completion.count > 1 && prompt->is_path)
        text_copy(prompt->matches, sizeof prompt->matches, completion.names);
    if (completion.count == 0 && prompt->is_path)
        text_copy(prompt->matches, sizeof prompt->matches, "No name starts like that.");
}

void prompt_press(struct ui *ui, int key)
{
    struct prompt *const prompt = &ui->prompt;
    prompt->matches[0] = '\0';
    if (key == INPUT_ESCAPE)
        prompt->accept = NULL;
    else if (key == INPUT_ENTER)
        accept(ui);
    else if (key == INPUT_TAB)
        complete(prompt);
    else
        prompt_edit_line(prompt->typed, sizeof prompt->typed, key);
}

void prompt_paste(struct prompt *prompt, const char *text, size_t length)
{
    prompt->matches[0] = '\0';
    if (strlen(prompt->typed) + length < sizeof prompt->typed)
        text_append(prompt->typed, sizeof prompt->typed, "%.*s", (int)length, text);
    else
        error_format(&prompt->fault, "the pasted text is too long: this line takes %d bytes",
                     PROMPT_SIZE - 1);
}

void prompt_click(struct ui *ui, size_t choice)
{
    text_copy(ui->prompt.typed, sizeof ui->prompt.typed, ui->prompt.choices.names[choice]);
    accept(ui);
}

/* A line too long for the box shows its end. */
static void draw_typed(struct canvas inside, const char *typed)
{
    int hidden = canvas_text_width(typed) - (inside.width - 3);
    int x = canvas_text(inside, 0, 0, STYLE_ACCENT, hidden > 0 ? "›…" : "› ");
    for (; hidden > 0 && *typed; hidden--)
        glyph_next(&typed);
    x = canvas_text(inside, x, 0, STYLE_TEXT | STYLE_BOLD, typed);
    canvas_put(inside, x, 0, STYLE_TEXT | STYLE_REVERSE, ' ');
}

/* How many choices get a line and a summary. The rest share the lines left, `across` to each. */
static int count_described(int count, int lines, int across)
{
    int described = count;
    while (described > 0 && described + (count - described + across - 1) / across > lines)
        described--;
    return described;
}

/* Those that the typed letters rule out are dimmed. */
static void draw_choices(struct canvas inside, int y, const struct prompt *prompt)
{
    const char *const comma = strrchr(prompt->typed, ',');
    const char *const typed = comma ? comma + 1 : prompt->typed;
    const int count = (int)prompt->choices.count, across = int_max(inside.width / NAME_WIDTH, 1);
    const int described = count_described(count, inside.height - y, across);
    for (int i = 0; i < count; i++) {
        const int x = i < described ? 0 : (i - described) % across * NAME_WIDTH;
        y += i > 0 && x == 0;
        const char *const name = prompt->choices.names[i];
        const bool matches = strncasecmp(name, typed, strlen(typed)) == 0;
        canvas_text(inside, x, y, matches ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT, name);
        if (i < described)
            canvas_text(inside, NAME_WIDTH, y, matches ? STYLE_TEXT : STYLE_FAINT,
                        prompt->choices.summaries[i]);
        canvas_mark(inside, (struct rect){x, y, i < described ? inside.width : NAME_WIDTH, 1},
                    HIT_ROW, (size_t)i);
    }
}

void prompt_draw(struct canvas canvas, const struct prompt *prompt)
{
    const bool lists = prompt->choices.summaries[0];
    const int width = lists ? LIST_WIDTH : WIDTH, inner = dialog_inner_width(canvas, width);
    const char *const fault = prompt->fault.message;
    const char *const hint = *prompt->matches ? prompt->matches : prompt->hint;
    const int rows = 1 + paragraph_height(fault, inner) + paragraph_height(hint, inner) +
                     (lists ? (int)prompt->choices.count : 0);
    const struct canvas inside = dialog_box(canvas, width, rows, prompt->title,
                                            prompt->is_path || prompt->choices.count > 0
                                                ? "Enter sets · Tab completes · Esc cancels"
                                                : "Enter sets · Esc cancels");
    draw_typed(inside, prompt->typed);
    int y = paragraph_draw(inside, 1, STYLE_BAD | STYLE_BOLD, fault);
    y = paragraph_draw(inside, y, *prompt->matches ? STYLE_TEXT : STYLE_FAINT, hint);
    if (lists)
        draw_choices(inside, y, prompt);
}
