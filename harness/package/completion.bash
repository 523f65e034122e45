# Bash completion for poolproof. Commands, options, backends and clauses come from the program itself.

_poolproof() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    COMPREPLY=()
    # Bash splits --option=value into three words.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
    if [[ $word == = ]]; then word=''; fi
    if ((COMP_CWORD == 1)); then
        choices="$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return
    else
        case $previous in
        --backend) [[ $word == *[./]* ]] || choices=$("$program" list --backends | cut -f 1) ;;
        --clause) choices=$("$program" list --clauses | cut -f 1) ;;
        --driver) choices="sim system" ;;
        --profile) choices="quick nightly" ;;
        --tag) choices="concurrency teardown leak" ;;
        *) [[ $word != -* ]] ||
            choices=$("$program" "$command" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p') ;;
        esac
    fi 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

# With nothing to offer, it completes file names.
complete -o default -F _poolproof poolproof
