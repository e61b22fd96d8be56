/* FLOPs, rates, bytes and shares of the roofline as cells and notes. */
#include "view/analysis/flop_cells.h"

#include <inttypes.h>

#include "base/decimal.h"
#include "model/device_name.h"

const Column flop_columns[FLOP_FIGURES] = {
    [FLOP_COUNT] = {"operator_flops", "Op FLOPs", COLUMN_REAL, COLUMN_SI},
    [FLOP_RATE] = {"operator_flops_per_second", "Op FLOP/s", COLUMN_REAL, COLUMN_SI},
    [FLOP_BYTES] = {"operator_bytes", "Op bytes", COLUMN_REAL, COLUMN_SI | COLUMN_MINOR},
    [FLOP_ROOFLINE] = {"roofline_percent", "Roofline %", COLUMN_PERCENT, 0},
};

/* Picoseconds keep the share of a tiny operator from being rounded to nothing. */
static Cell roofline_cell(double floor_ns, int64_t time_ns) {
    int64_t scale = floor_ns < 1e12 && time_ns < INT64_MAX / 1000 ? 1000 : 1;
    if (floor_ns <= 0 || floor_ns > 9e18 || time_ns <= 0)
        return (Cell){0};
    return cell_percent((int64_t)(floor_ns * (double)scale), time_ns * scale);
}

Cell flop_cell(FlopFigure figure, const Arithmetic *arithmetic, int64_t time_ns) {
    if (!arithmetic->known ||
        (arithmetic->untimed && (figure == FLOP_RATE || figure == FLOP_ROOFLINE)))
        return (Cell){0};
    switch (figure) {
    case FLOP_COUNT:
        return cell_real(arithmetic->flops);
    case FLOP_RATE:
        return time_ns > 0 ? cell_real(arithmetic->flops * 1e9 / (double)time_ns) : (Cell){0};
    case FLOP_BYTES:
        return arithmetic->bytes > 0 ? cell_real(arithmetic->bytes) : (Cell){0};
    default:
        return roofline_cell(arithmetic->floor_ns, time_ns);
    }
}

static void peaks_note_add(Table *table, const Flops *flops, const Profile *profile) {
    const Peaks *peaks = &flops->peaks;
    if (!peaks->name) {
        const char *device =
            flops->on_device ? profile_next_device_name(profile, &(NameId){0}) : NULL;
        table_add_note(table, "No peak is known for %s, so there is no roofline: give --peak.",
                       device             ? device
                       : flops->on_device ? "this device"
                                          : "the CPU");
        return;
    }
    bool used[NUMBER_TYPES] = {false};
    for (size_t id = 0; id < profile->nodes.count; id++)
        used[flops->nodes[id].type] |= flops->nodes[id].counted;
    const char *list = "";
    for (int type = 0; type < NUMBER_TYPES; type++)
        if (used[type] && peaks->teraflops[type] > 0)
            list = table_text(table, "%s%s%s TFLOP/s in %s", list, *list ? ", " : "",
                              decimal_real(peaks->teraflops[type], 'g', 6).text,
                              number_type_name((NumberType)type));
    if (*list && peaks->gigabytes_per_second > 0)
        list = table_text(table, "%s, and %s GB/s", list,
                          decimal_real(peaks->gigabytes_per_second, 'g', 6).text);
    table_add_note(table, "The roofline is that of %s: %s.", peaks->name,
                   *list ? list : "it has no peak for the types of these inputs");
}

void flop_footer_add(Table *table, const Flops *flops, const Profile *profile) {
    Column total = {"operator_flops", "Operator FLOPs", COLUMN_REAL, COLUMN_SI};
    table_add_total(table, total, flop_cell(FLOP_COUNT, &flops->total, 0));
    if (flops->total.known) {
        const char *heading =
            flops->on_device ? "CUDA time with a FLOP formula" : "CPU time with a FLOP formula";
        table_add_total(table, (Column){"flops_covered_percent", heading, COLUMN_PERCENT, 0},
                        cell_percent(flops->covered_ns, flops->whole_ns));
        peaks_note_add(table, flops, profile);
    }
    if (flops->unknown_calls)
        table_add_note(table,
                       "Calls that have no FLOPs because their shapes or settings are unknown: "
                       "%" PRIu64 ". Record with --shapes, or with record_shapes=True in PyTorch.",
                       flops->unknown_calls);
    else if (!flops->total.known)
        table_add_note(table, "There are no FLOPs: no matrix product, convolution or attention "
                              "operator was recorded.");
}
