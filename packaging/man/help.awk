# Turns the output of --help into the sections of a manual page.

function entry(term, text) {
    end_verbatim()
    sub(/^ +/, "", text)
    print ".TP\n\\fB" roff(term) "\\fR"
    fresh = 0
    if (text != "")
        print roff(text)
    in_entry = 1
}

NR == 1 { heading(".SH", section = "SYNOPSIS") }

/^$/ {
    if (section == "SYNOPSIS")
        heading(".SH", section = "DESCRIPTION")
    gap = 1
    in_entry = 0
    next
}

section == "SYNOPSIS" {
    sub(/^(Usage:)? +/, "")
    print (NR > 1 ? ".br\n" : "") "\\fB" roff($0) "\\fR"
    next
}

/^[A-Z][a-z]*( [a-z]+)?:$/ {
    heading(".SH", section = toupper(substr($0, 1, length($0) - 1)))
    next
}

/^Exit status: / {
    heading(".SH", section = "EXIT STATUS")
    sub(/^Exit status: /, "")
}

section ~ /^EXAMPLE/ && /^ / {
    verbatim(substr($0, 3))
    next
}

in_entry && /^    / {
    sub(/^ +/, "")
    print roff($0)
    next
}

# An option and its argument, or any other term that two spaces part from its text.
match($0, /^  (-[a-zA-Z], )?--[a-z-]+( [^ ]+)?/) || match($0, /^  [^ ]+( [^ ]+)*  /) {
    term = substr($0, 3, RLENGTH - 2)
    sub(/ +$/, "", term)
    entry(term, substr($0, RLENGTH + 1))
    next
}

{
    sub(/^ +/, "")
    prose($0, gap || in_entry)
    gap = in_entry = 0
}
