/* The program's commands and exit statuses. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options/options.h"

enum status {
    STATUS_DONE,
    STATUS_FAILED,   /* a check failed, or the work could not be done */
    STATUS_USAGE,    /* bad usage or input */
    STATUS_UNJUDGED, /* nothing failed, but a budget or a stress test could not be judged */
};

struct command {
    const char *name; /* "" for the terminal UI */
    const char *summary;
    unsigned options; /* its FOR_ flag */
    enum status (*run)(const struct options *options);
    const char *examples;
};

extern const struct command commands[];
extern const size_t command_count;

/* Takes the words after the program's name. */
enum status commands_dispatch(int argc, char *const *argv);

/* A command that ends on SIGINT or SIGTERM saves its work and dies by that signal. */
enum status command_ui(const struct options *options);
enum status command_run(const struct options *options);
enum status command_fuse(const struct options *options);
enum status command_tune(const struct options *options);
enum status command_model(const struct options *options);
enum status command_train(const struct options *options); /* command_model() calls these two */
enum status command_choose(const struct options *options);
enum status command_new_plugin(const struct options *options);
enum status command_stress(const struct options *options);
enum status command_doctor(const struct options *options);
enum status command_compare(const struct options *options);
enum status command_inspect(const struct options *options);
enum status command_check(const struct options *options);
enum status command_load(const struct options *options);
enum status command_list(const struct options *options);
enum status command_generate(const struct options *options);

/* Prints "loraprof: MESSAGE" on standard error, and returns `status`. */
enum status report(enum status status, const struct error *error);

/* Flushes standard output. Returns `status`, unless there is a failure to report. */
enum status report_output(enum status status);

#endif
