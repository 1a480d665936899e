/* Opens the screen, for `loraprof` and `loraprof view`. */
#ifndef CLI_UI_H
#define CLI_UI_H

#include "cli/commands.h"

/* The screen, from the words of `flags` and the settings. It opens on the export at `path`, unless
 * NULL. */
enum status screen_run(const struct options *flags, const char *path);

#endif
