/* The memory that PyTorch's allocators hand out for tensors, on the host and on devices. */
#ifndef SOURCE_TORCH_TENSORS_H
#define SOURCE_TORCH_TENSORS_H

#include <stdbool.h>

/* False if this build of PyTorch gives no way to listen. Needs the GIL. */
bool tensors_configure(bool on);

/* In the child of a fork. */
void tensors_forked(void);

/* True if the device allocation that this thread is making is a segment that PyTorch will cut
 * tensors from. The tensors are counted, so the segment must not be. */
bool tensors_claim_device_allocation(void);

#endif
