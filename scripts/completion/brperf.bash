# SPDX-License-Identifier: GPL-2.0-or-later
# Completion for bash. Commands, options and their choices come from the program's own -h.

# Prints a line for each spelling of an option: the spelling, then its value as -h shows it.
_brperf_options() {
	local line pattern='^    (-([[:alnum:]]),? ?|    )(--[[:alnum:]_-]+)? ?(<[^>]*>|[^ []*)'
	while IFS= read -r line; do
		[[ $line =~ $pattern && ${BASH_REMATCH[2]}${BASH_REMATCH[3]} ]] || continue
		[[ ! ${BASH_REMATCH[2]} ]] || printf '%s\n' "-${BASH_REMATCH[2]} ${BASH_REMATCH[4]}"
		[[ ! ${BASH_REMATCH[3]} ]] || printf '%s\n' "${BASH_REMATCH[3]} ${BASH_REMATCH[4]}"
	done < <("$@" -h 2>/dev/null)
}

_brperf_commands() {
	"$1" -h 2>/dev/null | sed -n 's/^    \([a-z][a-z-]*\)  .*/\1/p'
}

_brperf_offer() {
	mapfile -t COMPREPLY < <(compgen "$@")
}

# record's first argument starts another command line.
_brperf_recorded_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		_brperf_offer -c -- "${COMP_WORDS[$1]}"
	fi
}

# Where it offers nothing, bash completes file names.
_brperf() {
	local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} at=1 command name value=
	local -A values=()
	COMPREPLY=()

	while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == -* ]]; do
		at=$((at + 1))
	done
	((at == COMP_CWORD)) || command=${COMP_WORDS[at]}
	if [[ (! ${command-} || $command == help) && $word != -* ]]; then
		_brperf_offer -W "$(_brperf_commands "$program")" -- "$word"
		return
	fi
	while read -r name value; do
		values[$name]=$value
	done < <(_brperf_options "$program" ${command:+"$command"})

	# bash makes three words of --name=value.
	value=
	for ((at++; at < COMP_CWORD; at++)); do
		name=${COMP_WORDS[at]}
		if [[ $name == [=:] ]]; then
			value=${value:-'<more>'}
		elif [[ $value ]]; then
			value=
		elif [[ $command =~ ^(record|stat|top)$ && ($name == -- || $name != -*) ]]; then
			[[ $name != -- ]] || at=$((at + 1))
			_brperf_recorded_command "$at"
			return
		elif [[ $name == -* ]]; then
			value=${values[$name]-}
		fi
	done

	if [[ $value ]]; then
		[[ $value == \<* ]] || _brperf_offer -W "${value//|/ }" -- "${word#=}"
	elif [[ $word == -* ]]; then
		_brperf_offer -W "${!values[*]} --help" -- "$word"
	elif [[ $command =~ ^(record|stat|top)$ ]]; then
		_brperf_recorded_command "$COMP_CWORD"
	fi
}

complete -o default -o bashdefault -F _brperf brperf
