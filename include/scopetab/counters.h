/* scopetab: the ids and names of GPU hardware counters. See docs/counters.md.
 *
 * An id is laid out as in PAPI's cuda component. Encoding and decoding need nothing of NVIDIA's;
 * a catalogue opens libnvperf_host at run time. To collect counters, see sctab_options. */
#ifndef SCOPETAB_COUNTERS_H
#define SCOPETAB_COUNTERS_H

/* clang-format off */

#include <scopetab/scopetab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Ids ----
 *
 *   31 30 29    27 26        20 19    18 17                0
 *  [unused|  stat  |   device   | qlmask |      nameid      ] */

#define SCTAB_EVENTS_WIDTH 32
#define SCTAB_STAT_WIDTH 3
#define SCTAB_DEVICE_WIDTH 7
#define SCTAB_QLMASK_WIDTH 2
#define SCTAB_NAMEID_WIDTH 18

#define SCTAB_NAMEID_SHIFT 0
#define SCTAB_QLMASK_SHIFT (SCTAB_NAMEID_SHIFT + SCTAB_NAMEID_WIDTH)
#define SCTAB_DEVICE_SHIFT (SCTAB_QLMASK_SHIFT + SCTAB_QLMASK_WIDTH)
#define SCTAB_STAT_SHIFT (SCTAB_DEVICE_SHIFT + SCTAB_DEVICE_WIDTH)
#define SCTAB_UNUSED_SHIFT (SCTAB_STAT_SHIFT + SCTAB_STAT_WIDTH)
#define SCTAB_UNUSED_WIDTH (SCTAB_EVENTS_WIDTH - SCTAB_UNUSED_SHIFT)

#define SCTAB_MASK_(width, shift) ((0xFFFFFFFFU >> (SCTAB_EVENTS_WIDTH - (width))) << (shift))
#define SCTAB_NAMEID_MASK SCTAB_MASK_(SCTAB_NAMEID_WIDTH, SCTAB_NAMEID_SHIFT)
#define SCTAB_QLMASK_MASK SCTAB_MASK_(SCTAB_QLMASK_WIDTH, SCTAB_QLMASK_SHIFT)
#define SCTAB_DEVICE_MASK SCTAB_MASK_(SCTAB_DEVICE_WIDTH, SCTAB_DEVICE_SHIFT)
#define SCTAB_STAT_MASK SCTAB_MASK_(SCTAB_STAT_WIDTH, SCTAB_STAT_SHIFT)
#define SCTAB_UNUSED_MASK SCTAB_MASK_(SCTAB_UNUSED_WIDTH, SCTAB_UNUSED_SHIFT)

/* In qlmask: the qualifiers that the event's name shows. */
#define SCTAB_DEVICE_FLAG 0x1U
#define SCTAB_STAT_FLAG 0x2U

typedef enum sctab_stat {
    SCTAB_STAT_AVG = 0,
    SCTAB_STAT_SUM = 1,
    SCTAB_STAT_MIN = 2,
    SCTAB_STAT_MAX = 3,
    SCTAB_STAT_MAX_RATE = 4,
    SCTAB_STAT_PCT = 5,
    SCTAB_STAT_RATIO = 6
} sctab_stat;

/* The fields of an id. Start from SCTAB_EVENT_INIT, also to decode. */
typedef struct sctab_event {
    uint32_t size; /* sizeof(sctab_event) */
    uint32_t stat; /* a sctab_stat */
    uint32_t device;
    uint32_t qlmask;
    uint32_t nameid;
} sctab_event;

#define SCTAB_EVENT_INIT { sizeof(sctab_event), 0, 0, 0, 0 }

/* Each gives 0, or -1 and leaves its result as it was: for a value that does not fit its field,
 * set unused bits, stat 7, or a device other than 0 without its flag. */
SCTAB_API_ int sctab_event_encode(const sctab_event *event, uint32_t *id)
    SCTAB_OFF_((void)event; (void)id; return -1)
SCTAB_API_ int sctab_event_decode(uint32_t id, sctab_event *event)
    SCTAB_OFF_((void)id; (void)event; return -1)

/* ---- Names ---- */

/* One thread at a time may use a catalogue. Nameids differ between chips and between CUDA
 * versions: store names. */
typedef struct sctab_catalogue sctab_catalogue;

/* Of a chip, such as "GH100" or "H100", or of the installed devices if `chip` is NULL. */
SCTAB_API_ sctab_catalogue *sctab_catalogue_open(const char *chip)
    SCTAB_OFF_((void)chip; return NULL)
SCTAB_API_ void sctab_catalogue_close(sctab_catalogue *catalogue) SCTAB_OFF_((void)catalogue)

/* How many names there are. Each number below it is a nameid, and the id of that bare name. */
SCTAB_API_ uint32_t sctab_catalogue_size(const sctab_catalogue *catalogue)
    SCTAB_OFF_((void)catalogue; return 0)

/* Takes PAPI's "[cuda:::]dram__bytes_read[:stat=sum][:device=0]" and NVIDIA's
 * "dram__bytes_read.sum[:device=0]". The id has both flags. Gives 0, or -1. */
SCTAB_API_ int sctab_event_id(const sctab_catalogue *catalogue, const char *name, uint32_t *id)
    SCTAB_OFF_((void)catalogue; (void)name; (void)id; return -1)

/* PAPI's spelling, with no prefix and the qualifiers that qlmask shows; and NVIDIA's spelling.
 * The text lasts until the next call of either on this catalogue. NULL if there is no such event. */
SCTAB_API_ const char *sctab_event_name(sctab_catalogue *catalogue, uint32_t id)
    SCTAB_OFF_((void)catalogue; (void)id; return NULL)
SCTAB_API_ const char *sctab_event_metric(sctab_catalogue *catalogue, uint32_t id)
    SCTAB_OFF_((void)catalogue; (void)id; return NULL)

/* Walks a name's qualifiers, starting from its bare id: each of its stats, then each device that
 * has it. Gives 1 and the next id, 0 after the last, or -1. */
SCTAB_API_ int sctab_event_next_qualifier(const sctab_catalogue *catalogue, uint32_t *id)
    SCTAB_OFF_((void)catalogue; (void)id; return -1)

#ifdef __cplusplus
}
#endif

#endif
