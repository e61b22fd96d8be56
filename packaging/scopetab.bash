# Bash completion for scopetab. Commands, options and their values are read from its --help-all.
# shellcheck shell=bash

# The terms that the help on standard input lists under the heading $1.
_scopetab_listed() {
    sed -n "/^$1:/,/^\$/s/^  \([^ ][^ ]*\).*/\1/p"
}

# The placeholder, such as FILE or cpu|wall, of the option $1 in the help on standard input.
_scopetab_placeholder() {
    awk -v option="$1" '/^  -/ {
        sub(/^  /, ""); sub(/  .*/, "")
        at = $1 ~ /,$/ ? 2 : 1
        if ($at == option || $1 == option ",") print $(at + 1)
    }'
}

_scopetab() {
    local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local before=${COMP_WORDS[COMP_CWORD - 1]} help choices at
    COMPREPLY=()
    # Bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    for ((at = 2; at < COMP_CWORD; at++)); do
        if [[ ${COMP_WORDS[at]} == -- ]]; then
            if [[ $command == run && $at == $((COMP_CWORD - 1)) && $word != */* ]]; then
                mapfile -t COMPREPLY < <(compgen -c -- "$word")
            fi
            return
        fi
    done

    if [[ $COMP_CWORD == 1 || $command == help ]]; then
        choices="$("$program" --help 2>/dev/null | _scopetab_listed Commands) --help --version"
    else
        help=$("$program" "$command" --help-all 2>/dev/null)
        choices=$(_scopetab_placeholder "$before" <<<"$help")
        case $choices in
        VIEW) choices=$("$program" report --help-all | _scopetab_listed Views) ;;
        FORMAT) choices=$("$program" report --help-all | _scopetab_listed Formats) ;;
        [[:lower:]]*) choices=${choices//|/ } ;;
        FILE* | DIR*) return ;;
        ?*) compopt +o default 2>/dev/null; return ;;
        *)
            if [[ $word == -* ]]; then
                choices=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
            elif [[ $COMP_CWORD == 2 ]]; then
                choices=$(_scopetab_listed Actions <<<"$help")
            fi
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _scopetab scopetab
