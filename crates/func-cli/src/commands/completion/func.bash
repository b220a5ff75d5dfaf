# Bash makes three words of `--flag=value`. Without the `=` they mean the same.
_func_complete() {
    local word words=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
    local COMP_WORDS=("${words[@]}" "$2") COMP_CWORD=${#words[@]}
    _clap_complete_func "$@"
}
