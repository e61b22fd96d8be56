/* FLOPs and bytes of each node, worked out from shapes, and how near the roofline they ran. */
#ifndef ANALYSE_FLOPS_FLOPS_H
#define ANALYSE_FLOPS_FLOPS_H

#include "analyse/flops/peaks.h"

/* Doubles, because an hour on a few GPUs passes 2^63 FLOPs. They are exact up to 2^53. */
typedef struct Arithmetic {
    double flops;
    double bytes;    /* 0 where the types of the inputs are unknown */
    double floor_ns; /* the least time that the roofline allows; 0 where there is no peak */
    bool known;      /* the node, or one under it, has a formula */
    /* Its device time is of other calls than its FLOPs, so the two give no rate: some steps were
     * not traced, or the time is that of a graph's replays. */
    bool untimed;
} Arithmetic;

static inline void arithmetic_add(Arithmetic *sum, const Arithmetic *part) {
    sum->flops += part->flops;
    sum->bytes += part->bytes;
    sum->floor_ns += part->floor_ns;
    sum->untimed |= part->untimed;
    sum->known |= part->known;
}

typedef struct NodeFlops {
    Arithmetic total;  /* by its own formula if it has one, or else the sum of its children's */
    int64_t device_ns; /* of the work under it */
    NumberType type;   /* that the operator computes in */
    bool has_formula;
    bool counted; /* it has a formula and nothing above it has one, so it adds to the totals */
} NodeFlops;

typedef struct Flops {
    NodeFlops *nodes; /* by node id */
    Peaks peaks;
    Arithmetic total;
    bool on_device;     /* the profile has device work, so the next two are device time */
    int64_t covered_ns; /* in operators that have a formula */
    int64_t whole_ns;
    uint64_t unknown_calls; /* that would have been counted, had their inputs been recorded */
} Flops;

/* `peak` is the value of --peak, or NULL. False when memory runs out; flops_free is still due. */
bool flops_build(Flops *flops, const Profile *profile, const char *peak);
void flops_free(Flops *flops);

/* One operator with one set of shapes, over all its call paths. */
typedef struct RooflinePoint {
    NameId name, shapes;
    NumberType type;
    uint64_t calls;
    int64_t time_ns; /* device time, or CPU time in a profile with no device work */
    Arithmetic arithmetic;
} RooflinePoint;

typedef VEC(RooflinePoint) RooflinePoints;

/* Fills an empty list, longest first, which the caller frees. False when memory runs out. */
bool roofline_points(RooflinePoints *points, const Flops *flops, const Profile *profile);

#endif
