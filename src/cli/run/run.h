/* The state that the parts of `scopetab run` share. request.c fills it in from the command line,
 * run.c runs the program and collects its profile, and output.c saves and prints that. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "cli/run/environment.h"
#include "cli/run/every.h"
#include "cli/run/sampled.h"
#include "collect/destination.h"
#include "collect/group.h"
#include "collect/guests.h"
#include "view/options.h"

typedef struct Run {
    char **program; /* its name and arguments */
    const char *output;
    bool quiet, strict;
    bool default_table; /* no view, format or --compat was asked for */
    bool no_torch;
    Injection injection;
    RunSampling sampled;
    ReportOptions report; /* of the table on standard error */
    ReportOptions page;   /* of the page that `-o FILE.html` writes */
    Rank rank;
    SpoolGroup group;
    Guests guests;
    Every every;
} Run;

/* Reads and checks the command line. False if there is nothing to run, with the reason printed and
 * the exit status in *status. */
bool request_read(Run *run, int argc, char **argv, int *status);

/* What became of the profile. */
typedef struct Delivery {
    bool safe;   /* it was saved, or shown where no file was asked for */
    bool warned; /* a warning was printed, which fails --strict */
} Delivery;

Delivery output_deliver(const Run *run, const Profile *profile);

#endif
