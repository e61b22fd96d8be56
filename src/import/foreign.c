/* What other profilers' files and archives look like. */
#include "import/foreign.h"

#include "import/json/json.h"

#define MAGIC(offset, bytes, advice)                                                               \
    {                                                                                              \
        bytes, offset, sizeof(bytes) - 1, {                                                        \
            advice, false                                                                          \
        }                                                                                          \
    }
#define PROFILE_MAGIC(bytes, advice)                                                               \
    {                                                                                              \
        bytes, 0, sizeof(bytes) - 1, {                                                             \
            advice, true                                                                           \
        }                                                                                          \
    }

static const struct {
    const char *bytes;
    size_t offset, length;
    Foreign foreign;
} magics[] = {
    MAGIC(0, "PK\3\4", "this is a zip archive; unpack it with `unzip` and give the trace inside"),
    MAGIC(0, "PK\5\6", "this is an empty zip archive"),
    MAGIC(257, "ustar", "this is a tar archive; unpack it with `tar xf` and give the trace inside"),
    MAGIC(0, "\x28\xB5\x2F\xFD",
          "this is compressed twice; try `zstd -dc FILE | scopetab report -`"),
    MAGIC(0, "\3757zXZ", "this is xz data; try `xz -dc FILE | scopetab report -`"),
    MAGIC(0, "BZh", "this is bzip2 data; try `bzip2 -dc FILE | scopetab report -`"),
    MAGIC(0, "\4\x22\x4D\x18", "this is lz4 data; try `lz4 -dc FILE | scopetab report -`"),
    MAGIC(0, "7z\xBC\xAF", "this is a 7-Zip archive; unpack it and give the trace inside"),
    MAGIC(0, "\x1F\x8B", "this is gzipped twice; try `gzip -dc FILE | scopetab report -`"),
    PROFILE_MAGIC("NVIDIA Tegra Profiler Report",
                  "this is an Nsight Systems report, which only Nsight reads; export it with `nsys "
                  "export --type sqlite FILE.nsys-rep`, and give FILE.sqlite"),
    PROFILE_MAGIC(
        "NVR\0",
        "this is an Nsight Compute report, which only Nsight reads; use `ncu --import`, or "
        "record with `scopetab run --counters`"),
    PROFILE_MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0",
                  "this is a gperftools profile; convert it with `go tool pprof -proto PROGRAM "
                  "FILE > FILE.pprof`"),
    PROFILE_MAGIC("PERFILE2", "this is perf's data; try `perf script -i FILE | scopetab report -`"),
    MAGIC(0, "\177ELF", "this is a program; profile it with `scopetab run -- PROGRAM`"),
    MAGIC(0, "version https://git-lfs", "this is a Git LFS pointer; fetch it with `git lfs pull`"),
    MAGIC(0, "\xFF\xFE\0\0", "this is UTF-32 text; convert it with `iconv -f utf-32 -t utf-8`"),
    MAGIC(0, "\0\0\xFE\xFF", "this is UTF-32 text; convert it with `iconv -f utf-32 -t utf-8`"),
    MAGIC(0, "\x80\4\x95",
          "this is a Python pickle, such as PyTorch's memory snapshot; save a trace with "
          "torch.profiler's export_chrome_trace"),
    MAGIC(0, "<", "this is HTML or XML, as a failed download leaves; get the JSON trace itself"),
};

/* A Perfetto trace is a run of protobuf fields number 1: a tag of 0x0A, a length, the packet. JSON
 * may start with the same byte, a line feed, but has no other control characters there. */
static bool is_perfetto(const uint8_t *head, size_t size_bytes) {
    bool binary = false;
    for (size_t i = 0; i < size_bytes; i++)
        binary |= head[i] < ' ' && !json_is_blank((char)head[i]);
    size_t at = 1, length = 0;
    for (unsigned shift = 0; at < size_bytes && shift < 35; shift += 7) {
        length |= (size_t)(head[at] & 0x7F) << shift;
        if (head[at++] < 0x80)
            break;
    }
    return binary && head[0] == 0x0A && (at + length >= size_bytes || head[at + length] == 0x0A);
}

Foreign foreign_by_head(const uint8_t *head, size_t size_bytes) {
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (magics[i].offset + magics[i].length <= size_bytes &&
            memcmp(head + magics[i].offset, magics[i].bytes, magics[i].length) == 0)
            return magics[i].foreign;
    if (is_perfetto(head, size_bytes))
        return (Foreign){
            "this looks like a Perfetto protobuf trace; convert it with Perfetto's `traceconv "
            "json FILE trace.json`",
            true};
    return (Foreign){NULL, false};
}
