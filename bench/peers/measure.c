/* Times one recorder's empty scope. Prints the number of scopes, then the cost of one: as a ratio
 * to two counter reads, and in nanoseconds. */
#include "peers/peer.h"
#include "support/ratio.h"

int main(void) {
    Ratio result = ratio_measure(peer_loop, 1);
    double ratio = result.ratio * peer_stride;
    printf("%u %f %f\n", (RATIO_ROUNDS + 1) * RATIO_COUNT / peer_stride, ratio,
           ratio * result.floor_ns);
    return 0;
}
