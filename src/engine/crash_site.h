/* Says where the measuring process crashed, before it dies. */
#ifndef ENGINE_CRASH_SITE_H
#define ENGINE_CRASH_SITE_H

/* Phrases to follow the signal's name. Each may be empty. */
struct crash_site {
    char plugin_function[32]; /* as " in forward()"; stale unless a plugin was at work */
    char text[288];           /* as " at mine.so+0x11a9: it wrote to B, ..." */
};

/* From now on, a fault in this process fills in `site`, which should lie in shared memory. */
void crash_site_watch(struct crash_site *site);

#endif
