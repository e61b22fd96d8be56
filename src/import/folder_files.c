/* Judging files by their content, their names and their figures. */
#include "import/folder_files.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "import/io/text.h"

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

FileVerdict folder_file_judge(const char *path, Content content, bool opened) {
    const char *name = base_name(path);
    if (content == CONTENT_PROFILE || pattern_occurs(".sctab$", name))
        return FILE_COUNTS;
    if (content == CONTENT_UNKNOWN && pattern_occurs(".json$|.json.gz$|.json.zst$", name))
        return FILE_COUNTS;
    if (content == CONTENT_FOREIGN)
        return FILE_UNREADABLE;
    if (pattern_occurs(".log$|.txt$|.csv$|.md$|.html$|.py$|.sh$|.yaml$|.yml$|.png$|.svg$", name))
        return FILE_UNRELATED;
    return !opened || pattern_occurs("trace|.json.|.sctab.|.prof$|.pb$|.nsys-rep$", name)
               ? FILE_UNREADABLE
               : FILE_UNRELATED;
}

static uint64_t name_hash(const Profile *profile, NameId name) {
    const char *text = profile_text(profile, name);
    return hash_bytes(text, strlen(text));
}

/* A sum, so that the order of nodes does not matter. */
uint64_t profile_fingerprint(const Profile *profile) {
    uint64_t sum = 0;
    VEC_EACH (session, &profile->sessions)
        sum += hash_numbers((uint64_t)session->start_ns, (uint64_t)session->end_ns);
    VEC_EACH (process, &profile->processes)
        sum += hash_numbers(hash_numbers((uint64_t)process->pid, (uint32_t)process->rank),
                            name_hash(profile, process->host));
    VEC_EACH (node, &profile->nodes)
        sum += hash_numbers(hash_numbers(node->calls, (uint64_t)node->total_ns),
                            name_hash(profile, node->key.name));
    for (int kind = 0; kind < STACKS_KINDS; kind++)
        if (profile->stacks[kind])
            VEC_EACH (node, &profile->stacks[kind]->nodes)
                sum += hash_numbers((uint64_t)node->self_ns,
                                    name_hash(profile->stacks[kind], node->key.name));
    return sum;
}

static bool differ_only_in_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        while (is_digit(*a))
            a++;
        while (is_digit(*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* rank-0.json and rank-1.json are two of a series, and two .sctab files are two recordings, however
 * alike they are. */
static bool may_be_copies(const char *a, const char *b) {
    return !differ_only_in_digits(a, b) &&
           !(pattern_occurs(".sctab$", a) && pattern_occurs(".sctab$", b));
}

bool seen_files_add(SeenFiles *seen, SeenFile file, const char **original) {
    *original = NULL;
    INDEX_EACH (position, &seen->index, file.fingerprint) {
        const SeenFile *earlier = &seen->list.items[position];
        if (earlier->fingerprint != file.fingerprint)
            continue;
        *original = may_be_copies(earlier->path, file.path) ? earlier->path : NULL;
        return true;
    }
    return vec_push(&seen->list, file) &&
           index_add(&seen->index, file.fingerprint, (uint32_t)seen->list.count - 1);
}

void seen_files_free(SeenFiles *seen) {
    vec_free(&seen->list);
    index_free(&seen->index);
    *seen = (SeenFiles){0};
}

/* JAX writes perfetto_trace.json.gz beside HOST.trace.json.gz when it is asked to. */
bool copy_is_expected(const char *path, const char *original) {
    return pattern_occurs("^perfetto_trace.json", base_name(path)) ||
           pattern_occurs("^perfetto_trace.json", base_name(original));
}
