/* The command that repeats the view, laid out so that a copy of the screen's lines runs. */
#include <stdlib.h>
#include <wchar.h>

#include "base/shell.h"
#include "base/text.h"
#include "tui/glyphs.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

static size_t legible_ascii(const char *text)
{
    return shell_printable_utf8(text) == 1;
}

static size_t legible_in_a_cell(const char *text)
{
    const size_t length = shell_printable_utf8(text);
    return length > 1 && wcwidth((wchar_t)glyph_next(&text)) != 1 ? 0 : length;
}

/* For free(); NULL without memory. */
static char *legible_command(const struct pane *pane, bool ascii)
{
    char *const command = pane_command(pane), *text = NULL;
    size_t length;
    FILE *const stream = command ? open_memstream(&text, &length) : NULL;
    if (stream)
        shell_write_printable(stream, command, ascii ? legible_ascii : legible_in_a_cell);
    free(command);
    if (stream && fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

struct line_end {
    const char *rest;
    bool is_quoted, is_between_words;
};

static int columns_between(const char *text, const char *end)
{
    int columns = 0;
    for (; text < end; columns++)
        glyph_next(&text);
    return columns;
}

/* Before the last option that fits, or else within a word. It leaves room for the line's ending. */
static struct line_end find_end(struct line_end start, int width)
{
    struct line_end end = {start.rest, .is_quoted = start.is_quoted}, option = {0};
    for (int x = start.is_quoted; *end.rest;) {
        struct line_end next = end;
        next.rest = shell_next_break(end.rest, &next.is_quoted);
        x += columns_between(end.rest, next.rest);
        if (x + 1 + next.is_quoted > width && end.rest > start.rest)
            return option.rest ? option : end;
        end = next;
        if (!end.is_quoted && end.rest[-1] == ' ' && text_starts_with(end.rest, "--"))
            option = (struct line_end){end.rest, .is_between_words = true};
    }
    return end;
}

/*
 * A backslash joins lines only outside quotes, and only if no blank cell is copied after it. So
 * quotes close before it, and between words it moves to the last column.
 */
static void end_line(struct canvas canvas, int x, int y, struct line_end end)
{
    if (end.is_quoted)
        canvas_put(canvas, x++, y, STYLE_BOLD, '\'');
    canvas_put(canvas, end.is_between_words ? canvas.width - 1 : x, y, STYLE_BOLD, '\\');
}

static int write_command(struct canvas canvas, int y, const char *text)
{
    for (struct line_end start = {.rest = text}; *start.rest; y++) {
        const struct line_end end = find_end(start, canvas.width);
        int x = 0;
        if (start.is_quoted)
            canvas_put(canvas, x++, y, STYLE_BOLD, '\'');
        while (start.rest < end.rest)
            canvas_put(canvas, x++, y, STYLE_BOLD, glyph_next(&start.rest));
        if (*end.rest)
            end_line(canvas, x, y, end);
        start = end;
    }
    return y;
}

/* The box has no sides, which would be copied with the text. */
static void draw(struct canvas canvas, struct ui *ui)
{
    char *const command = legible_command(ui->shown, canvas.ascii);
    const char *const text = command ? command : "There is no memory left for it.";
    const int rows = write_command((struct canvas){.width = canvas.width}, 0, text) + 2;
    const int room = canvas.height - 2;
    const struct canvas band = box_centre(canvas, canvas.width, rows + 2);
    dialog_box(band, band.width, rows, "The same without the screen",
               dialog_reading_keys(rows, room));
    const struct canvas inside = canvas_rows(band, 1, band.height - 2);
    canvas_clear(inside);
    write_command(inside, 1 - dialog_clamp_scroll(&ui->dialog, rows, room), text);
    free(command);
}

const struct dialog_kind command_dialog = {.draw = draw};
