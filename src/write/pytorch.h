/* The text table of --compat pytorch. */
#ifndef WRITE_PYTORCH_H
#define WRITE_PYTORCH_H

#include "write/report.h"

/* The report is of the ops view. */
Writer write_pytorch_table;

#endif
