/* Hopper only: a barrier in shared memory that counts the bytes which arrive there. */
#ifndef CUDA_MAILBOX_CUH
#define CUDA_MAILBOX_CUH

#if __CUDA_ARCH__ >= 900
class mailbox
{
    unsigned barrier;

    static __device__ unsigned address_of(const void *shared)
    {
        return unsigned(__cvta_generic_to_shared(shared));
    }

  public:
    __device__ explicit mailbox(void *shared) : barrier(address_of(shared))
    {
    }

    /* For one thread of each block. The box is full once `bytes` have been fetched or sent to it.
     */
    __device__ void open(unsigned bytes) const
    {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
                     "fence.proxy.async.shared::cta;\n"
                     "fence.mbarrier_init.release.cluster;" ::"r"(barrier),
                     "r"(bytes)
                     : "memory");
    }

    /* Every thread calls these two once, in this order. Nothing may be sent before the second. */
    __device__ void announce_open() const
    {
        __syncwarp();
        asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
    }

    __device__ void await_all_open() const
    {
        asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    }

    __device__ void fetch(void *to, const void *from, unsigned bytes) const
    {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(address_of(to)),
                     "l"(from), "r"(bytes), "r"(barrier)
                     : "memory");
    }

    /* Stores at the place in another block's shared memory that `to` has in this one's. */
    __device__ void send(unsigned block, const float4 *to, float4 value) const
    {
        asm volatile("{ .reg .b32 to, box;\n"
                     "mapa.shared::cluster.u32 to, %0, %2;\n"
                     "mapa.shared::cluster.u32 box, %1, %2;\n"
                     "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], "
                     "{%3, %4, %5, %6}, [box]; }" ::"r"(address_of(to)),
                     "r"(barrier), "r"(block), "f"(value.x), "f"(value.y), "f"(value.z),
                     "f"(value.w)
                     : "memory");
    }

    __device__ void await_full() const
    {
        asm volatile("{ .reg .pred full;\n"
                     "again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 full, [%0], 0;\n"
                     "@!full bra again; }" ::"r"(barrier)
                     : "memory");
    }
};
#endif

#endif
