/* A library that is built twice, with another NAME for the function that does its work. */
#include "burn.h"

static VISIBLE void NAME(double ms) {
    BURN(ms);
}

VISIBLE void plugin_run(double ms) {
    NAME(ms);
}
