#!/usr/bin/env bash
# The manual page, and completion in each shell that is installed.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

commands=$("$LORAPROF" --help | sed -n '/^Commands/,/^$/s/^  \([a-z-]*\) .*/\1/p')
options_of() { "$LORAPROF" "$@" --help | sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p' | sort | xargs; }
touch old.csv
mkdir root

test_manual() {
    expect 0 generate man
    sed 's/\\-/-/g' out >page
    for command in $commands; do
        has page "\\fBloraprof $command"
        for option in $(options_of "$command"); do has page "\\fB$option"; done
        expect 0 "$command" --help
        [[ $(sed -n '/^Examples:/,$p' out) == *"loraprof $command"* ]] || fail "no example"
    done
    has page 'Export as CSV, JSON or Markdown'
    has page 'Run the load again'
    has page 'model [cold]'
    expect 0 generate man
    if command -v mandoc >/dev/null; then
        same "$(mandoc -Tlint -Wwarning out | grep -v 'missing date')" ''
    else
        skip_part 'no mandoc'
    fi
}

# Each of these prints what its shell offers at the end of a line.
in_bash() {
    local COMP_WORDS COMP_CWORD COMPREPLY=()
    read -ra COMP_WORDS <<<"${1//=/ = }"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _loraprof
    printf '%s\n' "${COMPREPLY[@]}"
}

in_fish() {
    # shellcheck disable=SC2016 # fish expands it
    HOME=$scratch fish -c 'source completions/fish; complete -C $argv[1]' "$1" |
        sed 's/\t.*//; s/^--[a-z]*=//; s,/$,,'
}

# zsh completes only on a terminal. Tab is bound to insert every match, and Enter prints the line.
in_zsh() {
    HOME=$scratch zsh -f /dev/stdin "$1" <<'END' | tr ' ' '\n' | sed 's/^--[a-z]*=\(.\)/\1/; s,[=/,]$,,'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD/completions $fpath); autoload compinit; compinit -u -D
    zle -C all complete-word _generic; bindkey "^I" all; loraprof() { print -r -- $@ >typed; exit; }
    zstyle ":completion:all:*" completer _all_matches _complete
    zstyle ":completion:all:*" insert true'
zpty -w shell "$1"$'\t'
zpty -r shell >/dev/null
before=(${=${1% *}})
typed=($(<typed))
print -r -- ${typed[$#before,-1]}
END
}

# offers LINE WORDS
offers() { same "$("in_$shell" "$1" | sort -u | xargs)" "$2"; }

test_completion() {
    offers 'loraprof ' "$(sort <<<"$commands" | xargs)"
    offers 'loraprof ru' run
    offers 'loraprof --no-m' --no-mouse
    offers 'loraprof --rank 8 --no-m' --no-mouse
    for command in doctor compare load; do
        offers "loraprof $command --" "$(options_of "$command")"
    done
    offers 'loraprof run --dtype q' 'q4_0 q4_1 q4_k q4_k_m q5_0 q5_1 q5_k q5_k_m q6_k q8_0'
    offers 'loraprof run --dtype=b' bf16
    offers 'loraprof run --dtype f32,b' f32,bf16
    offers 'loraprof run --workload dora' 'dora dora-merge'
    offers 'loraprof run --impl fu' fused
    offers 'loraprof model --model Llama-3.2-1' Llama-3.2-1B
    offers 'loraprof model --model ol' old.csv
    offers 'loraprof --theme mono' monochrome
    offers 'loraprof run --rank ol' "$([[ $shell != zsh ]] || echo ol)"
    offers 'loraprof doctor --sysroot ro' root
    offers 'loraprof compare ol' old.csv
    offers 'loraprof generate z' zsh
}

test_manual
expect 2 generate bsh
has err "'bash'"

mkdir -p completions "$XDG_CONFIG_HOME/loraprof/themes"
touch "$XDG_CONFIG_HOME/loraprof/themes/mono'chrome \$x.theme"
"$LORAPROF" generate bash >completions/bash
"$LORAPROF" generate zsh >completions/_loraprof
"$LORAPROF" generate fish >completions/fish
# shellcheck source=/dev/null
source completions/bash
for shell in bash zsh fish; do
    if command -v $shell >/dev/null; then test_completion; else skip_part "no $shell"; fi
done
