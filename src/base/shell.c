#include "base/shell.h"

#include <stdint.h>
#include <string.h>

#include "base/text.h"

/* printf cannot give this one: a substitution drops the line feeds at its end. */
#define LAST_LINE_FEED "$'\\n'"

/* zsh takes a word that starts with "=" for a program to look up. */
void shell_write_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*word && *word != '=' && !word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", stream);
        fputc(*word, stream);
    }
    fputc('\'', stream);
}

/* Spaces of odd widths, marks that turn the text's direction, and the halves of UTF-16. */
static bool is_invisible(uint32_t code)
{
    return code == 0xad || (code >= 0x2000 && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202f) || (code >= 0x205f && code <= 0x206f) ||
           (code >= 0xd800 && code <= 0xdfff) || code == 0xfeff;
}

size_t shell_printable_utf8(const char *text)
{
    static const uint32_t least_by_length[] = {[2] = 0xa1, 0x800, 0x10000};
    const uint32_t lead = (unsigned char)*text;
    if (lead < 0xc2 || lead > 0xf4)
        return lead >= ' ' && lead <= '~';
    const size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    return code < least_by_length[length] || code > 0x10ffff || is_invisible(code) ? 0 : length;
}

/* From within single quotes. Gives the rest of the command. */
static const char *write_escapes(FILE *stream, const char *text, shell_printable *legible)
{
    const char *end = text + 1;
    while (*end && *end != '\'' && (end[-1] == '\n' || !legible(end)))
        end++;
    const char *last = end;
    while (last > text && last[-1] == '\n')
        last--;
    fputs(last > text ? "'\"$(printf '" : "", stream);
    for (const char *at = text; at < last; at++)
        fprintf(stream, "\\%03o", (unsigned char)*at);
    fputs(last > text ? "')\"" : "'", stream);
    for (; last < end; last++)
        fputs(LAST_LINE_FEED, stream);
    fputc('\'', stream);
    return end;
}

void shell_write_printable(FILE *stream, const char *command, shell_printable *legible)
{
    while (*command) {
        const size_t length = legible(command);
        fwrite(command, 1, length, stream);
        command = length > 0 ? command + length : write_escapes(stream, command, legible);
    }
}

const char *shell_next_break(const char *command, bool *is_quoted)
{
    if (!*is_quoted && text_starts_with(command, LAST_LINE_FEED))
        return command + strlen(LAST_LINE_FEED);
    if (!*is_quoted && (*command == '\\' || *command == '$') && command[1])
        return command + 2;
    *is_quoted ^= *command == '\'';
    const size_t length = shell_printable_utf8(command);
    return command + (length > 0 ? length : 1);
}
