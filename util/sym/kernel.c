// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the kernel, its modules and its vDSO: the recorded ones, which need not be running. */
#include <sys/utsname.h>

#include "util/base/text.h"
#include "util/sym/cache.h"
#include "util/sym/elf-symbols.h"
#include "util/sym/internal.h"
#include "util/sym/kallsyms.h"

/* With --symfs the user says that the recording is from elsewhere. */
static bool is_running_release(const struct binary *binary)
{
	const char *release = binary->ref.kernel_release;
	struct utsname running;

	return release && !*binary->owner->search.symfs && !uname(&running) &&
	       !strcmp(running.release, release);
}

static bool is_running_kernel(const struct binary *binary, const struct build_id *recorded)
{
	struct build_id running;

	if (recorded->size && build_id_of_running_kernel(&running))
		return build_id_equal(recorded, &running);
	return is_running_release(binary);
}

static void seek_kallsyms(struct binaries *binaries, const struct binary *asker)
{
	char *cached = build_id_cache_path(&binaries->kernel_build_id, "kallsyms");
	struct error err = { 0 };

	if (is_running_kernel(asker, &binaries->kernel_build_id))
		binaries->kallsyms = kallsyms_read(RUNNING_KALLSYMS, &err);
	binaries->kallsyms_is_live = binaries->kallsyms;
	if (!binaries->kallsyms && cached)
		binaries->kallsyms = kallsyms_read(cached, NULL);
	if (!binaries->kallsyms && *err.text)
		notes_add(&binaries->notes, "the kernel has no symbols: %s", err.text);
	free(cached);
}

static const char *recorded_kallsyms(const struct binary *asker)
{
	struct binaries *binaries = asker->owner;

	pthread_mutex_lock(&binaries->lock);
	if (!binaries->kallsyms && !binaries->kallsyms_sought)
		seek_kallsyms(binaries, asker);
	binaries->kallsyms_sought = true;
	pthread_mutex_unlock(&binaries->lock);
	return binaries->kallsyms;
}

static bool find_vmlinux(struct binary *binary)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct binary_search *search = &binary->owner->search;
	const char *release = binary->ref.kernel_release;

	if (search->vmlinux && locate_try(binary, "%s", search->vmlinux))
		return true;
	if (search->vmlinux && binary->problem)
		binaries_note(binary->owner, "%s", binary->problem);
	/* A file that we come by ourselves counts only if a build-id vouches for it. */
	if (search->kallsyms || !binary->ref.build_id.size)
		return false;
	for (size_t i = 0; release && i < ARRAY_SIZE(places); i++)
		if (locate_try(binary, "%s%s%s%s", search->symfs, places[i].before, release,
			       places[i].after))
			return true;
	return locate_by_build_id(binary) || locate_try(binary, "vmlinux");
}

void locate_kernel(struct binary *binary)
{
	const struct binary_ref *ref = &binary->ref;
	const char *kallsyms;
	u64 linked_at;

	if (find_vmlinux(binary)) {
		if (ref->anchor && ref->anchor_address &&
		    elf_symbol_address(binary->file, ref->anchor, &linked_at))
			binary->kernel_shift = ref->anchor_address - linked_at;
		return;
	}
	kallsyms = recorded_kallsyms(binary);
	if (kallsyms)
		kallsyms_load_kernel(&binary->symtab, kallsyms, ref->anchor, ref->anchor_address);
	locate_set_problem(binary, "%s: name the recorded kernel's image with --vmlinux",
			   kallsyms ? "kallsyms has the kernel's symbols but not its code" :
				      "the recorded kernel is not the one that runs here");
}

/* "/lib/modules/.../snd-hda.ko.xz" and "[snd_hda]" are both snd_hda. */
static char *module_name(const char *path)
{
	const char *base = path_basename(path) + (*path == '[');
	char *name = xstrndup(base, strcspn(base, ".]"));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static bool was_module_replaced(const struct binary *binary, const char *name)
{
	struct build_id running;

	return binary->owner->kallsyms_is_live && binary->ref.build_id.size &&
	       build_id_of_running_module(name, &running) &&
	       !build_id_equal(&running, &binary->ref.build_id);
}

static void describe_program(struct binary *binary)
{
	symtab_add(&binary->symtab, (struct symbol_draft){ .size = binary->ref.program_size,
							   .name = binary->ref.path,
							   .binding = STB_GLOBAL,
							   .is_code = true });
	symtab_commit(&binary->symtab, true);
	locate_set_problem(binary,
			   "the kernel made the code of %s at run time, and no file holds it",
			   binary->ref.path);
}

void locate_module(struct binary *binary)
{
	const char *symfs = binary->owner->search.symfs, *path = binary->ref.path, *kallsyms;
	bool trust_path = binary->ref.build_id.size || *symfs || is_running_release(binary);
	char *name;

	if (binary->ref.program_size) {
		describe_program(binary);
		return;
	}
	if (locate_by_name(binary) ||
	    (*path == '/' && trust_path && locate_try(binary, "%s%s", symfs, path)) ||
	    locate_by_build_id(binary))
		return;
	name = module_name(path);
	kallsyms = recorded_kallsyms(binary);
	if (kallsyms && !was_module_replaced(binary, name))
		kallsyms_load_module(&binary->symtab, kallsyms, name);
	locate_set_problem(binary,
			   "the code of module %s is not here: name its uncompressed .ko file "
			   "with --binary",
			   name);
	free(name);
}

void locate_vdso(struct binary *binary)
{
	const struct binary_ref *ref = &binary->ref;
	struct elf_file *running = elf_file_of_running_vdso();

	if (running &&
	    (ref->build_id.size ? build_id_equal(&ref->build_id, &running->build_id) :
				  !strcmp(ref->path, "[vdso]") && is_running_release(binary))) {
		binary->file = running;
		return;
	}
	elf_file_close(running);
	if (!locate_by_build_id(binary))
		locate_set_problem(binary, "the recorded vDSO is not this kernel's: name a copy "
					   "of it with --binary");
}
