# What both converters need: plain text as roff, and stretches that keep their line breaks.

function roff(text,    parts, count, at, result) {
    count = split(text, parts, /\\/)
    result = parts[1]
    for (at = 2; at <= count; at++)
        result = result "\\e" parts[at]
    gsub(/-/, "\\-", result)
    gsub(/'/, "\\(aq", result)
    while (match(result, /`[^`]+`/))
        result = substr(result, 1, RSTART - 1) "\\fI" substr(result, RSTART + 1, RLENGTH - 2) \
                 "\\fR" substr(result, RSTART + RLENGTH)
    return (result ~ /^\./ ? "\\&" : "") result
}

function end_verbatim() {
    if (in_verbatim)
        print ".EE\n.RE"
    in_verbatim = 0
}

function verbatim(text) {
    if (!in_verbatim)
        print (fresh ? "" : ".PP\n") ".RS 4\n.EX"
    in_verbatim = 1
    fresh = 0
    print roff(text)
}

function prose(text, starts_paragraph) {
    if ((starts_paragraph || in_verbatim) && !fresh) {
        end_verbatim()
        print ".PP"
    }
    fresh = 0
    print roff(text)
}

function heading(request, text) {
    end_verbatim()
    print request " " roff(text)
    fresh = 1
}

END { end_verbatim() }
