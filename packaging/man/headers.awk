# Turns the public headers into a manual page: comments become text, and declarations are shown
# without what serves the headers only. Each function gets a page in `links` that points here.

function flush_comment(    lines, count, at) {
    count = split(comment, lines, "\n")
    for (at = 1; at < count; at++)
        if (lines[at] ~ /^ /)
            verbatim(lines[at])
        else if (lines[at] != "")
            prose(lines[at], at == 1 || lines[at - 1] == "")
    comment = ""
}

function link(name,    file) {
    file = links "/" name ".3"
    print ".so man3/scopetab.3" > file
    close(file)
}

function show(text,    lines, count, at) {
    flush_comment()
    count = split(text, lines, "\n")
    for (at = 1; at <= count; at++)
        verbatim(lines[at])
}

function show_macro(text,    head, name) {
    gsub(/ *\\\n */, " ", text)
    match(text, /^#define [A-Z0-9_]+(\([^)]*\))?/)
    name = head = substr(text, 1, RLENGTH)
    gsub(/^#define |\(.*/, "", name)
    if (name !~ /^SCTAB_.*[^_]$/)
        return
    show(text ~ /_[^A-Za-z0-9]|_INIT / ? head : text)
    if (head ~ /\(/)
        link(name)
}

function show_declaration(text) {
    if (text ~ /^(SCTAB_INLINE_|extern |SCTAB_API_ [^(]*_\()/)
        return
    if (sub(/^SCTAB_API_ /, "", text)) {
        sub(/[ \n]+SCTAB_OFF_\(.*/, ";", text)
        match(text, /sctab_[a-z0-9_]+\(/)
        link(substr(text, RSTART, RLENGTH - 1))
    }
    show(text)
}

function is_whole(text,    copy) {
    copy = text
    gsub(/\/\*[^\n]*\*\//, "", copy)
    if (gsub(/[({]/, "&", copy) != gsub(/[)}]/, "&", copy))
        return 0
    return copy ~ /^SCTAB_API_/ ? copy ~ /SCTAB_OFF_|; *$/ : copy ~ /[;}] *$/
}

FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    heading(".SH", "<scopetab/" name ">")
    sub(/^\/\* scopetab: /, "/* ")
    $0 = "/* " toupper(substr($0, 4, 1)) substr($0, 5)
}

hidden {
    hidden = $0 !~ /^#(else|endif)/
    next
}
/^#ifdef (SCTAB_DISABLE|__cplusplus)/ { hidden = 1; next }
/clang-format o/ { next }

in_comment || (item == "" && /^\/\*/) {
    if (!in_comment)
        comment = ""
    in_comment = !sub(/ *\*\/$/, "")
    sub(/^[\/ ]\* ?/, "")
    if (gsub(/ ?---- ?/, "") == 2)
        heading(".SS", $0)
    else
        comment = comment $0 "\n"
    next
}

/^#ifndef SCOPETAB_.*_H$/ { flush_comment() }

# A comment that stands alone is text; one whose subject was left out is left out too.
item == "" && /^$/ {
    if (!has_subject)
        flush_comment()
    end_verbatim()
    comment = ""
    has_subject = 0
    next
}

item == "" && /^#/ && !/^#define/ { next }

{
    item = (item == "" ? "" : item "\n") $0
    has_subject = 1
    if (item ~ /^#define/ ? /\\$/ : !is_whole(item))
        next
    if (item ~ /^#define/)
        show_macro(item)
    else
        show_declaration(item)
    item = ""
}
