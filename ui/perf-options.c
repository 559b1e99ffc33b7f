// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/perf-options.h"

#include "util/base/text.h"

/* Each is a long name, after a letter and a comma if it has a short one too. */
/* clang-format off */
static const struct {
	const char *command, *options;
} perf_options[] = {
	{ "annotate",
	  "addr2line asm-raw C,cpu data-type demangle demangle-kernel M,disassembler-style "
	  "d,dsos D,dump-raw-trace f,force P,full-paths group ignore-vmlinux i,input insn-stat "
	  "itrace m,modules objdump percent-limit percent-type prefix prefix-strip l,print-line "
	  "q,quiet n,show-nr-samples show-total-period skip-empty skip-missing source stdio "
	  "stdio-color stdio2 s,symbol symfs tui type-stat v,verbose k,vmlinux " },
	{ "buildid-list",
	  "f,force i,input k,kernel m,kernel-maps v,verbose H,with-hits " },
	{ "diff",
	  "b,baseline-only C,comms c,compute cpu cycles-hist d,dsos D,dump-raw-trace "
	  "t,field-separator f,force F,formula kallsyms m,modules o,order percentage p,period "
	  "pid q,quiet s,sort stream S,symbols symfs tid time v,verbose " },
	{ "evlist",
	  "f,force F,freq g,group i,input trace-fields v,verbose " },
	{ "record",
	  "g, affinity aio all-cgroups a,all-cpus all-kernel all-user aux-sample b,branch-any "
	  "j,branch-filter buildid-all buildid-mmap call-graph G,cgroup k,clockid "
	  "code-page-size z,compression-level control c,count C,cpu d,data data-page-size "
	  "debuginfod D,delay dry-run e,event exclude-perf filter F,freq I,intr-regs kcore "
	  "kernel-callchains max-size mmap-flush m,mmap-pages namespaces no-bpf-event "
	  "no-buffering B,no-buildid N,no-buildid-cache i,no-inherit n,no-samples "
	  "num-thread-synthesize off-cpu o,output overwrite per-thread P,period phys-data p,pid "
	  "proc-map-timeout q,quiet R,raw-samples r,realtime running-time sample-cpu "
	  "sample-identifier setup-filter S,snapshot s,stat strict-freq switch-events "
	  "switch-max-files switch-output switch-output-event synth tail-synthesize threads "
	  "t,tid T,timestamp timestamp-boundary timestamp-filename transaction u,uid "
	  "user-callchains user-regs v,verbose vmlinux W,weight " },
	{ "report",
	  "addr2line asm-raw branch-history b,branch-stack g,call-graph children "
	  "w,column-widths c,comms C,cpu demangle demangle-kernel disable-order "
	  "M,disassembler-style d,dsos D,dump-raw-trace x,exclude-other t,field-separator "
	  "F,fields f,force full-source-path group group-sort-idx header header-only "
	  "U,hide-unresolved H,hierarchy ignore-callees ignore-vmlinux inline i,input "
	  "G,inverted itrace kallsyms max-stack mem-mode mmaps m,modules ns objdump p,parent "
	  "percent-limit percent-type percentage pid prefix prefix-strip pretty q,quiet "
	  "raw-trace samples show-cpu-utilization I,show-info n,show-nr-samples "
	  "show-on-off-events show-ref-call-graph show-total-period showcpuutilization "
	  "skip-empty socket-filter s,sort source stats stdio stdio-color stitch-lbr switch-off "
	  "switch-on symbol-filter S,symbols symfs tasks T,threads tid time time-quantum "
	  "total-cycles tui v,verbose k,vmlinux " },
	{ "script",
	  "addr-range addr2line a,all-cpus call-ret-trace call-trace c,comms C,cpu d,debug-mode "
	  "deltatime demangle demangle-kernel dlarg dlfilter dsos D,dump-raw-trace "
	  "dump-unsorted-raw-trace F,fields f,force full-source-path g,gen-script "
	  "graph-function guest-code guestkallsyms guestmodules guestmount guestvmlinux header "
	  "header-only G,hide-call-graph inline i,input insn-trace itrace kallsyms L,Latency "
	  "l,list list-dlfilters max-blocks max-stack ns per-event-dump pid reltime s,script "
	  "show-bpf-events show-cgroup-events I,show-info show-kernel-path show-lost-events "
	  "show-mmap-events show-namespace-events show-on-off-events show-round-events "
	  "show-switch-events show-task-events show-text-poke-events stitch-lbr stop-bt "
	  "switch-off switch-on S,symbols symfs tid time v,verbose k,vmlinux xed " },
	{ "stat",
	  "a,all-cpus all-kernel all-user append B,big-num G,cgroup control C,cpu cputype "
	  "D,delay d,detailed e,event x,field-separator filter for-each-cgroup hybrid-merge "
	  "interval-clear interval-count I,interval-print iostat j,json-output log-fd "
	  "metric-no-group metric-no-merge metric-no-threshold metric-only M,metrics A,no-aggr "
	  "no-csv-summary i,no-inherit no-merge n,null o,output per-cache per-cluster per-core "
	  "per-die per-node per-socket per-thread percore-show-thread p,pid post pre quiet "
	  "record-tpebs r,repeat scale smi-cost summary S,sync table td-level t,tid timeout "
	  "topdown T,transaction v,verbose " },
	{ "top",
	  "g, addr2line all-cgroups a,all-cpus asm-raw b,branch-any j,branch-filter "
	  "branch-history call-graph G,cgroup children w,column-widths comms c,count "
	  "f,count-filter C,cpu d,delay demangle-kernel M,disassembler-style dsos D,dump-symtab "
	  "E,entries e,event fields filter force F,freq group-sort-idx K,hide_kernel_symbols "
	  "U,hide_user_symbols H,hierarchy ignore-callees ignore-vmlinux kallsyms max-stack "
	  "m,mmap-pages namespaces no-bpf-event i,no-inherit num-thread-synthesize objdump "
	  "overwrite percent-limit percentage p,pid prefix prefix-strip proc-map-timeout "
	  "raw-trace r,realtime n,show-nr-samples show-on-off-events show-total-period s,sort "
	  "source stdio stitch-lbr switch-off switch-on sym-annotate symbols t,tid tui u,uid "
	  "v,verbose k,vmlinux z,zero " },
};
/* clang-format on */

static bool is_negation(const char *name, const char *of)
{
	return starts_with(name, "no-") && !strcmp(name + 3, of);
}

/* An option with a value leaves its --no- form, which perf has and we have not. */
static bool covers(const struct option *own, const char *name)
{
	for (; own->kind != OPTION_END; own++) {
		if (own->long_name &&
		    (!strcmp(own->long_name, name) ? own->kind != OPTION_VALUE :
						     is_negation(own->long_name, name) ||
							     is_negation(name, own->long_name)))
			return true;
	}
	return false;
}

const struct option *with_perf_options(const struct option *own, const char *command,
				       struct arena *arena)
{
	string_vec words = { 0 };
	struct option *all;
	size_t nr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(perf_options); i++) {
		if (!strcmp(perf_options[i].command, command))
			text_split(arena, perf_options[i].options, " ", &words);
	}
	while (own[nr].kind != OPTION_END)
		nr++;
	all = memcpy(arena_array(arena, nr + words.nr + 1, sizeof(*all)), own, nr * sizeof(*all));
	vec_for_each(word, &words) {
		bool has_letter = (*word)[1] == ',';
		const char *name = *word + (has_letter ? 2 : 0);

		all[nr++] = (struct option){
			.kind = OPTION_UNSUPPORTED,
			.short_name = has_letter ? **word : 0,
			.long_name = *name && !covers(own, name) ? name : NULL,
		};
	}
	vec_free(&words);
	return all;
}

bool is_perf_global_option(const char *word)
{
	static const char *const names[] = { "-p",	    "-vv",	    "--buildid-dir",
					     "--debug",	    "--debug-file", "--debugfs-dir",
					     "--exec-path", "--html-path",  "--list-cmds",
					     "--list-opts", "--paginate" };
	size_t len = strcspn(word, "=");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strlen(names[i]) == len && !strncmp(names[i], word, len))
			return true;
	}
	return false;
}
