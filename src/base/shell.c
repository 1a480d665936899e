#include "base/shell.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"

/* $(printf ...) cannot produce a final line feed, because the shell strips it. */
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

/* Unusual spaces, zero-width characters, and marks that change the direction of text. */
static bool is_invisible(uint32_t code)
{
    return code == 0xad || (code >= 0x2000 && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202f) || (code >= 0x205f && code <= 0x206f) ||
           code == 0xfeff;
}

size_t shell_printable_utf8(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text >= ' ' && *text <= '~';

    char bytes[5], *in = bytes;
    wchar_t code = 0;
    char *out = (char *)&code;
    text_copy(bytes, sizeof bytes, text);
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return 0;
    iconv(decoder, &in, &(size_t){strlen(bytes)}, &out, &(size_t){sizeof code});
    iconv_close(decoder);
    return code > 0xa0 && code <= 0x10ffff && !is_invisible((uint32_t)code) ? (size_t)(in - bytes)
                                                                            : 0;
}

/* Escapes a run of unprintable bytes inside single quotes. Returns the rest of the command. */
static const char *write_escapes(FILE *stream, const char *text, shell_printable *printable)
{
    const char *end = text + 1;
    while (*end && *end != '\'' && (end[-1] == '\n' || !printable(end)))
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

void shell_write_printable(FILE *stream, const char *command, shell_printable *printable)
{
    while (*command) {
        const size_t length = printable(command);
        fwrite(command, 1, length, stream);
        command = length > 0 ? command + length : write_escapes(stream, command, printable);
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
