/*
 * What an adapter's file holds beside its linear modules' A and B: modules that were trained in
 * full, biases, and an embedding's A and B.
 */
#ifndef DECODER_SAVED_TENSORS_H
#define DECODER_SAVED_TENSORS_H

#include "model/module_name.h"
#include "model/read/checkpoint.h"

/* Zeroed means none. */
struct saved_tensors {
    struct checkpoint checkpoint;
    struct saved_tensor {
        struct module_name name; /* without the parts that PEFT's wrappers add */
        const struct tensor *tensor;
        bool is_taken;
    } * list;
    size_t count;
};

/* Close them even on failure. */
bool saved_tensors_open(const struct adapter *adapter, struct saved_tensors *saved,
                        struct error *error);
void saved_tensors_close(struct saved_tensors *saved);

/* The one whose name ends with the two texts joined, or NULL. It then counts as taken. */
const struct tensor *saved_tensors_take(struct saved_tensors *saved, const char *module,
                                        const char *ending);

/* Fails if one has not been taken, since the adapter would then run without it. */
bool saved_tensors_check_taken(const struct saved_tensors *saved, struct error *error);

#endif
