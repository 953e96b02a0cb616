/* Counter-based random numbers: each is a hash of the seed and its own position in the stream, so
 * there is no state here, and every engine draws the same ones. */
#include "runtime/call.h"
#include "runtime/element.h"

/* The increment and the output function of SplitMix64. */
static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

bool rt_kernel_random(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site, (void)sizes;
    const RtI64 *key = tensors[0].data;
    const RtTensor *result = &tensors[1];
    uint64_t stream = mix((uint64_t)key[0] + GOLDEN_RATIO), first = (uint64_t)key[1];
    for (int64_t i = 0; i < result->shape[0]; i++) {
        uint64_t bits = mix(stream + (first + (uint64_t)i) * GOLDEN_RATIO);
        if (result->dtype == DTYPE_F32)
            ((RtF32 *)result->data)[i] = (float)(int32_t)(bits >> 40) * 0x1p-24F;
        else
            ((RtF64 *)result->data)[i] = (double)(int64_t)(bits >> 11) * 0x1p-53;
    }
    return true;
}
