#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "config.h"
#include "options/table.h"
#include "resolve/resolve.h"
#include "workloads/providers/openblas/library.h"

const struct command commands[] = {
    {"", "Profile LoRA kernels on a live screen", FOR_UI, command_ui,
     "  loraprof --url http://127.0.0.1:8080 --watch\n"
     "  loraprof --dim 4096x11008 --rank 8 --batch 16\n"
     "  loraprof --model path/to/config.json --cache cold\n"},
    {"run", "Measure cases, and print or save the results", FOR_RUN, command_run,
     "  loraprof run --dim 2048 --batch 1..64\n"
     "  loraprof run --workload forward --dim 768,4096 --rank 1..64 --csv sweep.csv\n"
     "  loraprof run --model path/to/config.json --cache cold --json -\n"
     "  loraprof run --budget 'p99<5ms,memory<100MiB' --energy\n"
     "  loraprof run --dim 2048 --markdown        # to paste into a bug report\n"
     "  loraprof run --impl openblas,openblas     # is this machine quiet enough?\n"},
    {"fuse", "Decide whether to fuse operations or merge an adapter", FOR_FUSE, command_fuse,
     "  loraprof fuse --workload layer --dim 2048 --dtype q8_0 --calls 5000\n"
     "  loraprof fuse --workload relu-add,layer-norm --batch 1..256\n"
     "  loraprof fuse --workload relu-add --batch 48 --predict\n"},
    {"tune", "Search for faster kernel settings, and store them", FOR_TUNE, command_tune,
     "  loraprof tune --dim 2048 --batch 8\n"
     "  loraprof tune --model Llama-3.2-1B --cache cold --min-gain 5% --watch\n"
     "  loraprof tune --show\n"},
    {"inspect", "List a model's linear layers, or an adapter's modules", FOR_INSPECT,
     command_inspect,
     "  loraprof inspect --model Llama-3.2-1B\n"
     "  loraprof inspect --model path/to/model.gguf\n"
     "  loraprof inspect --adapter path/to/adapter --csv -\n"
     "  loraprof inspect --model path/to/config.json --targets all-linear --rank 32\n"},
    {"check", "Check that an adapter is sound, and that a merge kept it", FOR_CHECK, command_check,
     "  loraprof check --adapter path/to/adapter\n"
     "  loraprof check --adapter path/to/adapter --model path/to/base\n"
     "  loraprof check --adapter adapter --model base --merged merged.gguf --csv -\n"},
    {"model", "Measure what an adapter costs a whole model, to serve or to train", FOR_MODEL,
     command_model,
     "  loraprof model --model Llama-3.2-1B --dtype q8_0 --batch 1,8\n"
     "  loraprof model --model path/to/model --adapter path/to/adapter\n"
     "  loraprof model --model Qwen2.5-0.5B --targets q_proj,v_proj --rank 64\n"
     "  loraprof model --model Qwen2.5-0.5B --train --tokens 512 --dtype bf16\n"
     "  loraprof model --model Llama-3.1-8B --choose --train --dtype nf4 --memory 24GiB\n"},
    {"load", "Measure what adapters cost your server, or a built-in decoder", FOR_LOAD,
     command_load,
     "  loraprof load --url http://127.0.0.1:8080\n"
     "  loraprof load --concurrency 1..8 --adapters 1,8 --csv load.csv\n"
     "  loraprof load --model Llama-3.2-1B --rate 0.5 --budget 'p99<250ms'\n"
     "  loraprof load --convoy --prompt-tokens 8 --output-tokens 16\n"},
    {"stress", "Test under sustained load, memory pressure and busy CPUs", FOR_STRESS,
     command_stress,
     "  loraprof stress --dim 2048 --batch 8\n"
     "  loraprof stress --test sustained --time 10m --csv sustained.csv\n"},
    {"compare", "Find regressions between exports of run, model or load", FOR_COMPARE,
     command_compare,
     "  loraprof compare old.csv new.csv\n"
     "  loraprof compare old.csv new.csv --fail 10% --markdown >summary.md\n"},
    {"view", "Explore an export, or follow one that is being written", FOR_VIEW, command_ui,
     "  loraprof view sweep.csv\n"},
    {"doctor", "Show the machine, and what spoils measurements on it", FOR_DOCTOR, command_doctor,
     "  loraprof doctor\n"
     "  loraprof doctor --sysroot /host     # in a container that has the host's /sys there\n"},
    {"list", "Show the workloads, implementations and themes", FOR_LIST, command_list,
     "  loraprof list\n"},
    {"new-plugin", "Write a starter kernel of your own, for --plugin", FOR_NEW_PLUGIN,
     command_new_plugin, "  loraprof new-plugin mine.c\n  loraprof new-plugin mine.py\n"},
    {"generate", "Print the manual page, or a shell's completions", FOR_GENERATE, command_generate,
     "  loraprof generate man | man -l -\n"
     "  source <(loraprof generate bash)\n"},
};

const size_t command_count = COUNT_OF(commands);

enum status report(enum status status, const struct error *error)
{
    fprintf(stderr, "loraprof: %s\n", error->message);
    return status;
}

enum status report_output(enum status status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    struct error error;
    error_format(&error, "cannot write the output (%s): send it elsewhere", strerror(errno));
    clearerr(stdout);
    return report(STATUS_FAILED, &error);
}

enum { HELP_COLUMN = 23, HELP_WIDTH = 80 - HELP_COLUMN };

/* From the help's column on, broken at spaces. */
static void print_wrapped(const char *text)
{
    while (strlen(text) > HELP_WIDTH) {
        const char *const space = memrchr(text, ' ', HELP_WIDTH + 1);
        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
        text = space + 1;
    }
    puts(text);
}

static void print_options(unsigned command)
{
    const char *heading = NULL;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_row *const row = &option_table[i];
        heading = row->heading ? row->heading : heading;
        if (!(row->commands & command))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        char usage[48], help[256];
        text_format(usage, sizeof usage, "%s %s", row->name, row->argument ? row->argument : "");
        text_copy(help, sizeof help, row->help);
        if (option_fallback(row, command))
            text_append(help, sizeof help, " [%s]", option_fallback(row, command));
        printf("  %-20s ", text_trim(usage));
        print_wrapped(help);
    }
}

static void print_help(const struct command *command)
{
    const bool is_ui = command->name[0] == '\0';
    const char *const operands = options_operands(command->options);
    printf("Usage: loraprof %s [OPTIONS]%s%s\n%s.\n", is_ui ? "[COMMAND]" : command->name,
           *operands ? " " : "", operands, command->summary);
    if (is_ui) {
        puts("\nCommands, each with its own --help:");
        for (size_t i = 1; i < command_count; i++)
            printf("  %-21s%s\n", commands[i].name, commands[i].summary);
    }
    print_options(command->options);
    if (command->options & (FOR_RUN | FOR_MODEL | FOR_LOAD | FOR_STRESS))
        puts("\nExit status: 0 done, 1 a check or the work failed, 2 bad usage or input,\n"
             "  3 a budget or a stress test could not be judged.");
    if (command->options == FOR_CHECK)
        puts("\nExit status: 0 sound, 2 bad usage or input, 1 the adapter does nothing or\n"
             "  would not load, or the verdict on --merged is not `merged`.");
    printf("\nExamples:\n%s", command->examples);
}

static void print_blas(void)
{
    struct error error;
    struct blas *const blas = blas_open(&error);
    if (!blas) {
        printf("BLAS: unknown: %s\n", error.message);
        return;
    }
    struct device_facts facts;
    blas_describe(blas, &facts);
    printf("BLAS: %s, %s build, %s kernel\n", facts.blas, blas_threading(blas), facts.blas_core);
    blas_close(blas);
}

static void print_version(void)
{
    printf("loraprof " PACKAGE_VERSION "\nInstruction sets on this CPU:");
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        if (loraprof_isa_supported(isa))
            printf(" %s", loraprof_isa_name(isa));
    putchar('\n');
    print_blas();
}

static const struct command *find_command(const char *word, struct error *error)
{
    const char *names[COUNT_OF(commands) - 1];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = commands[i + 1].name;
    size_t index;
    return words_check_not_url(word, error) &&
                   text_choose(word, names, COUNT_OF(names), "command", &index, error)
               ? &commands[index + 1]
               : NULL;
}

/* If a standard stream is closed, an export could get its descriptor and receive its text. */
static void hold_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

static enum status run_command(const struct command *command, const struct words *words)
{
    struct options options = {command->options, .words = *words};
    struct error error;
    /* The screen parses its words itself, together with the saved settings. */
    if (command->options == FOR_UI)
        return command->run(&options);
    enum status status;
    if (options_from_words(command->options, words, NULL, &options, &error)) {
        if (options.warning)
            fprintf(stderr, "loraprof: warning: %s\n", options.warning);
        status = command->run(&options);
    } else {
        status = report(STATUS_USAGE, &error);
    }
    options_free(&options);
    return status;
}

enum status commands_dispatch(int argc, char *const *argv)
{
    hold_standard_descriptors();
    const bool asks_for_help = argc > 0 && strcmp(argv[0], "help") == 0;
    argc -= asks_for_help;
    argv += asks_for_help;

    struct error error;
    const bool is_named = argc > 0 && argv[0][0] != '-';
    const struct command *const command = is_named ? find_command(argv[0], &error) : &commands[0];
    if (!command)
        return report(STATUS_USAGE, &error);

    /* A write past `ulimit -f` then fails, and is reported. */
    signal(SIGXFSZ, SIG_IGN);
    struct words words;
    enum status status = STATUS_DONE;
    if (!words_gather(command->options, argc - is_named, argv + is_named, &words, &error))
        status = report(STATUS_USAGE, &error);
    else if (asks_for_help || words_have(&words, "--help"))
        print_help(command);
    else if (words_have(&words, "--version"))
        print_version();
    else
        status = run_command(command, &words);
    return report_output(status);
}
