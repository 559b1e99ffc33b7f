#compdef brperf
# SPDX-License-Identifier: GPL-2.0-or-later
# Completion for zsh. Commands, options and their choices come from the program's own -h.

# Adds to $specs what _arguments needs to know of the options that "$@ -h" lists.
_brperf_options() {
	local text line short long value action help
	local -a match mbegin mend
	local MATCH MBEGIN MEND

	# A long option has its description on the next line.
	text=$("$@" -h 2>/dev/null)
	for line in "${(@f)${text//$'\n'          /  }}"; do
		[[ $line =~ '^    (-([[:alnum:]]),? ?|    )(--[[:alnum:]_-]+)? ?(\[?=?<[^>]*>]?|[^ ]*) +(.*)' ]] ||
			continue
		short=${match[2]:+-$match[2]} long=$match[3] value=$match[4]
		help="[${match[5]//(#m)[][\\:]/\\$MATCH}]"
		case $value in
		*(file|path)*) action=_files ;;
		*(dir|folder)*) action='_files -/' ;;
		*\<*) action=' ' ;;
		*) action="(${value//|/ })" ;;
		esac
		action="${${value//[][<>=]/}//:/\\:}:$action"
		case $value in
		'') specs+=(${short:+"*$short$help"} ${long:+"*$long$help"}) ;;
		\[*) specs+=(${short:+"*$short-${help}::$action"} ${long:+"*$long=-${help}::$action"}) ;;
		*) specs+=(${short:+"*$short+$help:$action"} ${long:+"*$long=$help:$action"}) ;;
		esac
	done
}

_brperf_commands() {
	local -a list=(${(M)${(f)"$($program -h 2>/dev/null)"}:#    [a-z]*})

	list=(${${list#    }/ ##/:})
	_describe command list
}

_brperf_arguments() {
	local -a specs=('--help[show the manual page]')

	_brperf_options $program $words[1]
	case $words[1] in
	help) _arguments '1:command:_brperf_commands' ;;
	record | stat | top) _arguments -s -S $specs '(-)1:command:_command_names -e' '*::argument:_normal' ;;
	*) _arguments -s -S $specs '*:file:_files' ;;
	esac
}

_brperf() {
	local program=${${(Q)words[1]}/#\~\//$HOME/}
	local -a specs

	_brperf_options $program
	_arguments $specs '(-)1:command:_brperf_commands' '(-)*::argument:_brperf_arguments'
}

_brperf "$@"
