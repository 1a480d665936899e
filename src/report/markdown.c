#include "report/markdown.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

/* Each block ends with a line feed, and starts with one too unless it continues a list. */
struct part {
    FILE *stream;
    char *text;
    size_t length;
    bool is_in_list;
};

struct markdown {
    struct part parts[MARKDOWN_PARTS];
    size_t answer_end; /* in the body, after its first answer; or 0 */
};

struct markdown *markdown_open(struct error *error)
{
    struct markdown *const markdown = error_calloc(sizeof *markdown, error);
    for (size_t i = 0; markdown && i < MARKDOWN_PARTS; i++) {
        struct part *const part = &markdown->parts[i];
        part->stream = open_memstream(&part->text, &part->length);
        if (!part->stream) {
            markdown_free(markdown);
            error_out_of_memory(error);
            return NULL;
        }
    }
    return markdown;
}

void markdown_free(struct markdown *markdown)
{
    for (size_t i = 0; markdown && i < MARKDOWN_PARTS; i++) {
        if (markdown->parts[i].stream)
            fclose(markdown->parts[i].stream);
        free(markdown->parts[i].text);
    }
    free(markdown);
}

bool markdown_write(struct markdown *markdown, FILE *stream, struct error *error)
{
    const struct part *const parts = markdown->parts;
    for (size_t i = 0; i < MARKDOWN_PARTS; i++) {
        if (fflush(parts[i].stream) != 0 || ferror(parts[i].stream)) {
            error_out_of_memory(error);
            return false;
        }
    }
    const struct part *const body = &parts[MARKDOWN_BODY];
    const size_t lead = parts[MARKDOWN_TOP].length > 0 ? 0 : markdown->answer_end;
    const struct part pieces[] = {parts[MARKDOWN_TOP],
                                  {.text = body->text, .length = lead},
                                  parts[MARKDOWN_WARNINGS],
                                  {.text = body->text + lead, .length = body->length - lead},
                                  parts[MARKDOWN_END]};
    size_t skipped = 1; /* the first block needs no blank line above it */
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (pieces[i].length == 0)
            continue;
        fwrite(pieces[i].text + skipped, 1, pieces[i].length - skipped, stream);
        skipped = 0;
    }
    return true;
}

/*
 * GitHub looks for mentions, issue numbers, links, emoji and mathematics after it has removed the
 * backslashes. Only a code span hides a word from that.
 */
static bool needs_code_span(const char *word, size_t length)
{
    const char *const colon = memchr(word, ':', length);
    return strcspn(word, "@#$") < length || memmem(word, length, "://", 3) ||
           memmem(word, length, "www.", 4) || (colon && colon != memrchr(word, ':', length));
}

/* An underscore between letters or digits is never markup, and names are full of those. */
static void write_plain_word(FILE *stream, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const bool joins = word[i] == '_' && i > 0 && i + 1 < length &&
                           isalnum((unsigned char)word[i - 1]) &&
                           isalnum((unsigned char)word[i + 1]);
        if (!joins && strchr("_*[<&~", word[i]))
            fputc('\\', stream);
        fputc(word[i], stream);
    }
}

/* A code span in a table cannot hold every mix of backticks, bars and backslashes. */
#define NOT_IN_A_SPAN "`|\\"

/*
 * The length of a command in backticks at the start of the text, or 0. It must not touch a span
 * that follows, since their backticks would join.
 */
static size_t quoted_length(const char *text, const char *end)
{
    const char *const close = text + 1 + strcspn(text + 1, NOT_IN_A_SPAN);
    if (*text != '`' || close == text + 1 || close >= end || *close != '`')
        return 0;
    return needs_code_span(close + 1, strcspn(close + 1, " ")) ? 0 : (size_t)(close + 1 - text);
}

static void write_inline(FILE *stream, const char *start, const char *end)
{
    for (const char *text = start; text < end;) {
        const size_t quoted = text == start || text[-1] == ' ' ? quoted_length(text, end) : 0;
        if (quoted > 0) {
            fwrite(text, 1, quoted, stream);
            text += quoted;
            continue;
        }
        const size_t length = size_min(strcspn(text, " " NOT_IN_A_SPAN), (size_t)(end - text));
        if (length == 0)
            fputs(*text == ' '   ? " "
                  : *text == '`' ? "&#96;"
                  : *text == '|' ? "\\|"
                                 : "\\\\",
                  stream);
        else if (needs_code_span(text, length))
            fprintf(stream, "`%.*s`", (int)length, text);
        else
            write_plain_word(stream, text, length);
        text += size_max(length, 1);
    }
}

static void write_trimmed(FILE *stream, const char *text)
{
    const char *const start = text + strspn(text, " "), *end = start + strlen(start);
    while (end > start && end[-1] == ' ')
        end--;
    write_inline(stream, start, end);
}

/* At the start of a line, "- ", "> " and "1. " would open another block. */
static void write_line(FILE *stream, const char *text)
{
    text += strspn(text, " ");
    const size_t digits = strspn(text, "0123456789");
    const char *const mark = text + digits;
    const bool opens_list =
        digits > 0 && (*mark == '.' || *mark == ')') && (unsigned char)mark[1] <= ' ';
    if (opens_list || (*text && strchr("-+>", *text))) {
        fprintf(stream, "%.*s\\%c", (int)digits, text, *mark);
        text = mark + 1;
    }
    write_inline(stream, text, text + strlen(text));
}

static void write_answer(FILE *stream, const char *text)
{
    text += strspn(text, " ");
    const char *const stop = strstr(text, ". "), *end = stop ? stop + 1 : text + strlen(text);
    while (end > text && end[-1] == ' ')
        end--;
    fputs("**", stream);
    write_inline(stream, text, end);
    fputs("**", stream);
    write_inline(stream, end, end + strlen(end));
}

static FILE *start_block(struct part *part, bool is_item)
{
    if (!is_item || !part->is_in_list)
        fputc('\n', part->stream);
    part->is_in_list = is_item;
    return part->stream;
}

void markdown_add(struct markdown *markdown, enum markdown_part part, enum markdown_block block,
                  const char *text)
{
    static const char *const marks[] = {"## ", "### ", "", "", "- ", "> "};
    FILE *const stream = start_block(&markdown->parts[part], block == BLOCK_ITEM);
    fputs(marks[block], stream);
    (block == BLOCK_ANSWER ? write_answer : write_line)(stream, text);
    fputc('\n', stream);
    if (part == MARKDOWN_BODY && block == BLOCK_ANSWER && markdown->answer_end == 0 &&
        fflush(stream) == 0)
        markdown->answer_end = markdown->parts[part].length;
}

static void write_fence(FILE *stream, const char *code)
{
    size_t length = 3;
    for (const char *run = code; (run = strchr(run, '`')); run += strspn(run, "`"))
        length = size_max(length, strspn(run, "`") + 1);
    while (length-- > 0)
        fputc('`', stream);
}

void markdown_add_code(struct markdown *markdown, enum markdown_part part, const char *language,
                       const char *code)
{
    FILE *const stream = start_block(&markdown->parts[part], false);
    write_fence(stream, code);
    fprintf(stream, "%s\n%s\n", language, code);
    write_fence(stream, code);
    fputc('\n', stream);
}

void markdown_add_row(struct markdown *markdown, const char *const *cells, size_t count)
{
    FILE *const stream = markdown->parts[MARKDOWN_BODY].stream;
    for (size_t i = 0; i < count; i++) {
        fputs("| ", stream);
        write_trimmed(stream, cells[i]);
        fputc(' ', stream);
    }
    fputs("|\n", stream);
}

void markdown_add_headings(struct markdown *markdown, const char *const *headings,
                           const bool *is_text, size_t count)
{
    FILE *const stream = start_block(&markdown->parts[MARKDOWN_BODY], false);
    markdown_add_row(markdown, headings, count);
    for (size_t i = 0; i < count; i++)
        fputs(is_text[i] ? "|---" : "|--:", stream);
    fputs("|\n", stream);
}
