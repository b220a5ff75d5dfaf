if [[ $funcstack[1] == _func ]]; then
    # This is a file on fpath, which the first Tab has loaded.
    _clap_dynamic_completer_func
elif (( ! $+functions[compdef] )); then
    autoload -U compinit && compinit
fi
