/* Choosing a row of layouts.def. */
#include "source/torch/layout.h"

/* PyPI's wheels up to 2.6 use the std::string of GCC 4, which is shorter. A RecordFunction has one
 * ahead of the members that the table lists. */
#define OLD_STRING_SAVES_BYTES 24

static const TorchLayout layouts[] = {
#define LAYOUT(...) {__VA_ARGS__},
#include "source/torch/layouts.def"
#undef LAYOUT
};

bool torch_layout_find(TorchLayout *layout, int major, int minor, bool old_strings) {
    for (size_t i = 0; major == 2 && i < COUNT_OF(layouts); i++) {
        if (minor < layouts[i].first_minor || minor > layouts[i].last_minor)
            continue;
        *layout = layouts[i];
        uint16_t saved_bytes = old_strings ? OLD_STRING_SAVES_BYTES : 0;
        layout->sequence_at -= saved_bytes;
        layout->inputs_at -= saved_bytes;
        layout->forward_thread_at -= saved_bytes;
        return true;
    }
    return false;
}
