/* Loads a relocatable ELF object with no help from LLVM or a linker. The object is the compiler's own work:
 * position-independent code and constants, which call nothing but the C libraries. */
#include "runtime/cpu/object.h"

#include "runtime/cpu/relocate.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/mman.h>

/* They are named because a process that loaded us with dlopen need not have them among its global symbols. */
static const char *const libraries[] = {LIBM_SO, LIBGCC_S_SO, "libmvec.so.1"};

/* The mapping has a Stub for each symbol, and then the sections. */
struct Object {
    const char *file;
    const Elf64_Shdr *sections;
    int section_count;
    const Elf64_Sym *symbols;
    int symbol_count;
    const char *names;

    char *mapping;
    size_t size, *offsets; /* of each section in the mapping; 0 if it is left out */
};

static Stub *stub_of(const Object *o, size_t symbol) { return (Stub *)o->mapping + symbol; }

static void read_tables(Object *o, const char *file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    *o = (Object){file, (const Elf64_Shdr *)(file + header->e_shoff), header->e_shnum};
    for (const Elf64_Shdr *section = o->sections; section < o->sections + o->section_count; section++) {
        if (section->sh_type != SHT_SYMTAB) continue;
        o->symbols = (const Elf64_Sym *)(file + section->sh_offset);
        o->symbol_count = (int)(section->sh_size / sizeof(Elf64_Sym));
        o->names = file + o->sections[section->sh_link].sh_offset;
    }
}

void object_unload(const Object *o) {
    if (o) munmap(o->mapping, o->size);
}

static void map_sections(Object *o, Arena *arena) {
    o->offsets = NEW(arena, size_t, o->section_count);
    o->size = (size_t)o->symbol_count * sizeof(Stub);
    for (int k = 0; k < o->section_count; k++) {
        const Elf64_Shdr *section = &o->sections[k];
        if (!(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOBITS) continue;
        size_t alignment = section->sh_addralign ? section->sh_addralign : 1;
        o->offsets[k] = (o->size + alignment - 1) & -alignment;
        o->size = o->offsets[k] + section->sh_size;
    }
    o->mapping = mmap(NULL, o->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (o->mapping == MAP_FAILED) error_throw(arena->error, NOWHERE, "out of memory");
    for (int k = 0; k < o->section_count; k++)
        if (o->offsets[k])
            memcpy(o->mapping + o->offsets[k], o->file + o->sections[k].sh_offset, o->sections[k].sh_size);
}

/* A library stays loaded once it has served. */
static char *find_outside(const char *name, Error *error) {
    for (int k = 0; k < COUNT_OF(libraries); k++) {
        void *library = dlopen(libraries[k], RTLD_NOW | RTLD_LOCAL);
        void *address = library ? dlsym(library, name) : NULL;
        if (address) return address;
    }
    error_throw(error, NOWHERE, "the generated code calls %s, which this machine's C libraries lack", name);
}

static void place_symbols(const Object *o, Error *error) {
    for (int k = 1; k < o->symbol_count; k++) {
        const Elf64_Sym *symbol = &o->symbols[k];
        if (symbol->st_shndx == SHN_UNDEF)
            *stub_of(o, k) = stub_to(find_outside(o->names + symbol->st_name, error));
        else if (symbol->st_shndx < o->section_count && o->offsets[symbol->st_shndx])
            *stub_of(o, k) = stub_to(o->mapping + o->offsets[symbol->st_shndx] + symbol->st_value);
    }
}

static void relocate_section(const Object *o, const Elf64_Shdr *table, Error *error) {
    const Elf64_Rela *entries = (const Elf64_Rela *)(o->file + table->sh_offset);
    for (const Elf64_Rela *entry = entries; entry < entries + table->sh_size / sizeof *entry; entry++) {
        size_t symbol = ELF64_R_SYM(entry->r_info);
        unsigned kind = ELF64_R_TYPE(entry->r_info);
        const Stub *stub = stub_of(o, symbol);
        const char *near = o->symbols[symbol].st_shndx == SHN_UNDEF ? (const char *)stub : stub->target;
        char *place = o->mapping + o->offsets[table->sh_info] + entry->r_offset;
        if (!stub->target || !relocate(kind, place, stub, near, entry->r_addend))
            error_throw(error, NOWHERE, "internal error: the generated code has a relocation of kind %u",
                        kind);
    }
}

void *object_symbol(const Object *o, const char *name) {
    for (int k = 0; k < o->symbol_count; k++)
        if (strcmp(o->names + o->symbols[k].st_name, name) == 0) return (void *)stub_of(o, k)->target;
    return NULL;
}

static void load_unit(Unit *unit, Arena *arena) {
    Error *error = arena->error;
    Object *o = NEW(arena, Object, 1);
    read_tables(o, unit->binary.bytes);
    map_sections(o, arena);
    object_unload(unit->loaded); /* by a load that failed */
    unit->loaded = o;

    place_symbols(o, error);
    for (const Elf64_Shdr *table = o->sections; table < o->sections + o->section_count; table++)
        if (table->sh_type == SHT_RELA && o->offsets[table->sh_info]) relocate_section(o, table, error);
    if (mprotect(o->mapping, o->size, PROT_READ | PROT_EXEC) != 0)
        error_throw(error, NOWHERE, "cannot make the generated code executable: %s", strerror(errno));
    __builtin___clear_cache(o->mapping, o->mapping + o->size);
}

static void load(void *env) {
    Plan *plan = env;
    Kernel *kernel = plan->kernels.items;
    EACH (unit, plan->units) {
        load_unit(unit, &plan->arena);
        for (int k = 0; k < unit->kernel_count; k++, kernel++)
            kernel->host = (HostKernel *)object_symbol(unit->loaded, kernel->name);
    }
}

bool object_load(Plan *plan, Error *error) {
    plan->arena.error = error;
    return error_catch(error, load, plan);
}
