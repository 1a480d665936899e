/* Text files that the program carries, so that it has them without being installed. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

/* Defines a string with the text of a file in the source tree. List that file in files.am too. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.local " #name "\n" #name ":\n.incbin \"" SOURCE_DIR "/" path   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern __attribute__((visibility("hidden"))) const char(name)[]

#endif
