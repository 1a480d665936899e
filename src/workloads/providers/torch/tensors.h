/* The memory that PyTorch's rows work on, and calls to them. torch_row.py is the other side. */
#ifndef WORKLOADS_PROVIDERS_TORCH_TENSORS_H
#define WORKLOADS_PROVIDERS_TORCH_TENSORS_H

#include "workloads/operands/fenced.h"
#include "workloads/operands/ring.h"
#include "workloads/providers/python/row.h"
#include "workloads/verify/row_check.h"

/* x, y and each step between are rounded to 8 bits, and the reference leaves that out. */
#define TORCH_BF16_ERROR_LIMIT 2e-2

/* For any of PyTorch's rows. Opening gives the kernel's name. */
bool torch_open_row(const struct setup *setup, const struct variant *variant,
                    struct python_opening opening, char kernel[KERNEL_NAME_SIZE],
                    struct error *error);
bool torch_time_burst(const struct setup *setup, const struct variant *variant, struct ring *copies,
                      const struct burst *burst, double *sample_ns, struct error *error);

/* With a cold cache, those before TORCH_X have copies. TORCH_Y is dy in a backward pass. */
enum torch_tensor {
    TORCH_W,
    TORCH_A,
    TORCH_B,
    TORCH_DA,
    TORCH_DB,
    TORCH_X,
    TORCH_Y,
    TORCH_DX,
    TORCH_GAINS, /* DoRA's; for a merge, its magnitudes */
    TORCH_TENSOR_COUNT
};

struct torch_wish {
    unsigned tensors; /* 1 << tensor for each */
    bool is_bf16;     /* W, x and y are; PEFT keeps the adapter in f32 */
    bool is_cold;
};

struct torch_tensors {
    const struct setup *setup;
    struct torch_wish wish;
    struct fenced memory;
    struct ring copies;
    size_t offsets[TORCH_TENSOR_COUNT];           /* in bytes; of the first copy */
    char kernels[MAX_VARIANTS][KERNEL_NAME_SIZE]; /* by variant; empty until its row is open */
};

void torch_lay_out(struct torch_tensors *tensors, const struct setup *setup, struct torch_wish wish,
                   struct arena *arena);
bool torch_map(struct torch_tensors *tensors, struct error *error);
void torch_release(struct torch_tensors *tensors);

/* The first copy, for a tensor in f32. */
float *torch_floats(const struct torch_tensors *tensors, enum torch_tensor which);

/* These convert from and to f32, and take the first copy. */
void torch_write(const struct torch_tensors *tensors, enum torch_tensor which,
                 struct loraprof_matrix values);
void torch_read(const struct torch_tensors *tensors, enum torch_tensor which, size_t first_row,
                size_t rows, float *values);

/* One call on the first copy, whose result stays. `op` is layer, base, merge or backward. */
bool torch_run_once(struct torch_tensors *tensors, const struct variant *variant, const char *op,
                    struct error *error);

/* Only after that. */
static inline bool torch_time(struct torch_tensors *tensors, const struct variant *variant,
                              const struct burst *burst, double *sample_ns, struct error *error)
{
    return torch_time_burst(tensors->setup, variant, &tensors->copies, burst, sample_ns, error);
}

/* Gives the kernel's name, `weight_bytes`, and the limits that follow from the number type. */
void torch_describe(const struct torch_tensors *tensors, const struct variant *variant,
                    struct variant_facts *facts);

/* The operands of both merges. */
struct torch_merge {
    struct torch_tensors tensors;
    float *w; /* scratch */
    struct row_check check;
};

extern const struct workload torch_merge_guest, torch_dora_merge_guest, torch_backward_guest;

#endif
