/* A second file, with a static function of a name that calls.c has too. */
static volatile int sink;

static void twin(void) {
    sink += 2;
}

void twin_call(void) {
    twin();
}
