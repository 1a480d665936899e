/*
 * PEFT's tensors for target_parameters. For E stacked experts at rank r, A has E r rows, expert by
 * expert. B has r E columns, with the expert's number changing fastest. The keys name only the
 * module that holds the parameter, and add `.base_layer` for each one that was adapted after it.
 */
#ifndef MODEL_READ_ADAPTER_STACKS_H
#define MODEL_READ_ADAPTER_STACKS_H

#include "model/module_name.h"
#include "model/read/adapter_config.h"
#include "model/read/tensor_pairs.h"

/* Start it with the first three set. */
struct stack_reader {
    const struct tensor_file *file;
    struct adapter_config *config;
    const struct model *model;
    enum { ORDER_UNSEEN, ORDER_UNCLEAR, ORDER_USUAL, ORDER_EXCHANGED } order;
    struct module_name name; /* of the last stack */
};

/*
 * If the pair is a stack's, gives it the parameter's name and one expert's shape, and sets `place`
 * if the model has that layer. Any other pair is left as it is.
 */
bool adapter_stacks_read(struct stack_reader *reader, struct tensor_pair *pair,
                         struct module_place *place, struct error *error);

/* Whether a file adapts the experts' gate, up and down as modules of their own. */
bool adapter_stacks_has_single_experts(const struct tensor_file *file);

#endif
