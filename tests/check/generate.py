"""Programs from a seed, with the truth about the order in which they use their variables.

An initializer's use of a dynamically initialized variable is `use-before-init` if that variable
comes later, and `order-dependent` if it comes earlier though no definition order, priority or
library dependency promises so. A destructor's use of a variable that was constructed later, and has
a destructor, is `use-after-destroy`. A variable has at most one fault, and no fault crashes.

The order of unrelated libraries is that of glibc 2.35 and later. To confirm the truth against the
programs' own runs: generate.py [SEEDS [COMPILER]]
"""

import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

EARLY, LUCKY, LATE = "use-before-init", "order-dependent", "use-after-destroy"
DEFAULT_PRIORITY = 65535

# Every dynamic value comes from libc, so that no optimizer can make it constant, and is positive.
PRELUDE = """\
#include <stdio.h>
#include <stdlib.h>
static inline long one() { return getenv("DEMO_TWO") ? 2 : 1; }
static inline long made(const char *name, long uses) {
    printf("init %s\\n", name);
    return one() + uses % 2;
}
static inline long used(const char *name, long value) {
    printf("use %s %ld\\n", name, value);
    return value;
}
struct Pair { long first, second; };
static inline Pair pair_of(long n) { return Pair{n, one()}; }
struct Record {
    explicit Record(long n) : first(n), second(one()) {}
    ~Record() { printf("drop %ld\\n", first + second); }
    long first, second;
};
struct Witness {
    explicit Witness(const char *text) : name(text) {}
    ~Witness() { printf("gone %s\\n", name); }
    const char *name;
};
"""


@dataclass(frozen=True)
class Shape:
    """A kind of variable. In the templates {v} is its name and {n} a run-time number."""

    declaration: str
    initializer: str
    value: str
    writable: bool = True
    dynamic: bool = True
    destructor: bool = False
    header: str = ""


OWNER = Shape("{v}_type {v}", "({n})", "{v}.first", destructor=True)  # Its destructor uses others.
LIGHT = [
    Shape("long {v}", " = {n}", "{v}"),
    Shape("double {v}", " = 1.5 * {n}", "{v}"),
    Shape("Pair {v}", " = pair_of({n})", "{v}.second"),
    Shape("long {v}[3]", " = {{{n}, one(), one()}}", "{v}[2]"),
    Shape("Record {v}", "({n})", "{v}.second", destructor=True),
    Shape("Record {v}[2]", " = {{Record({n}), Record(one())}}", "{v}[1].first", destructor=True),
    Shape("long {v}", " = 7", "{v}", dynamic=False),
    Shape("Pair {v}", "", "{v}.first", dynamic=False),
    OWNER, OWNER, OWNER,
]
HEAVY = [
    Shape("std::string {v}", "(20 * {n}, 'x')", "{v}.size()", False, True, True, "string"),
    Shape("std::vector<int> {v}", "({n})", "{v}.size()", False, True, True, "vector"),
]


@dataclass(eq=False)
class Module:
    name: str
    needed: list = field(default_factory=list)
    files: list = field(default_factory=list)

    def depends_on(self, other):
        return any(module is other or module.depends_on(other) for module in self.needed)

    def variables(self):
        """In the order of their initialization."""
        return sorted((variable for file in self.files for variable in file.variables),
                      key=lambda variable: variable.priority)


@dataclass(eq=False)
class File:
    name: str
    module: Module
    header: str = ""
    variables: list = field(default_factory=list)


@dataclass(eq=False)
class Variable:
    identifier: str
    namespace: str
    shape: Shape
    file: File
    private: bool
    priority: int
    initializer_uses: list = field(default_factory=list)
    destructor_uses: list = field(default_factory=list)

    @property
    def name(self):
        return f"{self.namespace}::{self.identifier}" if self.namespace else self.identifier

    def scoped(self, text):
        return f"namespace {self.namespace} {{ {text} }}" if self.namespace else text


def make_modules(rng):
    """Returns the libraries, each after those that it needs, and then the executable."""
    libraries = []
    for index in range(rng.choice([0, 1, 2, 2, 3, 3])):
        needed = [library for library in libraries if rng.random() < 0.35]
        libraries.append(Module(f"libpart{index}.so", rng.sample(needed, len(needed))))
    direct = [library for library in libraries
              if rng.random() < 0.6 or not any(library in other.needed for other in libraries)]
    return [*libraries, Module("prog", rng.sample(direct, len(direct)))]


def make_files(rng, modules):
    owners = modules + rng.choices(modules, k=rng.randint(1, 2) + (len(modules) == 1))
    files = [File(f"file{index}.cpp", module) for index, module in enumerate(owners)]
    for file in rng.sample(files, len(files)):
        file.module.files.append(file)

    # Standard headers take most of the time to build, so each is in one file only.
    heavy = dict(zip(rng.sample(files, len(HEAVY)), HEAVY))
    priorities = iter(rng.sample(range(200, 900), 100))
    for number, file in enumerate(files):
        shapes = rng.choices(LIGHT, k=rng.randint(2, 5))
        if file in heavy:
            file.header = heavy[file].header
            shapes.insert(rng.randint(0, len(shapes)), heavy[file])
        for index, shape in enumerate(shapes):
            early = shape.destructor and rng.random() < 0.15
            file.variables.append(Variable(
                f"item{number}_{index}", rng.choice(["", "", "app", "util"]), shape, file,
                rng.random() < 0.3, next(priorities) if early else DEFAULT_PRIORITY))


def start_order(program):
    """The loader maps breadth first, then starts the last mapped first, after what it needs."""
    mapped, order = [program], []
    for module in mapped:
        mapped += [library for library in module.needed if library not in mapped]

    def start(module):
        if module not in order:
            for library in module.needed:
                start(library)
            order.append(module)

    for module in reversed(mapped):
        start(module)
    return [variable for module in order for variable in module.variables()]


def initializer_fault(order, user, target):
    if not target.shape.dynamic:
        return None
    if order.index(target) > order.index(user):
        return EARLY
    if user.file.module is target.file.module:
        promised = user.file is target.file or target.priority < user.priority
    else:
        promised = user.file.module.depends_on(target.file.module)
    return None if promised else LUCKY


def linkable(program, module, target):
    """A library may leave any symbol undefined, but an executable must name what it uses."""
    return module is not program or target.file.module in (program, *program.needed)


def add_uses(rng, program, order):
    """Adds valid uses and, to two programs in three, some faults. Returns the faults."""
    choices = {None: [], EARLY: [], LUCKY: [], LATE: []}
    for user in order:
        for target in order:
            if target is user or not user.shape.dynamic:
                continue
            if not linkable(program, user.file.module, target):
                continue
            fault = initializer_fault(order, user, target)
            choices[fault].append((user.initializer_uses, target))
            if user.shape is not OWNER:
                continue
            if not target.shape.destructor or fault is None:
                choices[None].append((user.destructor_uses, target))
            elif fault == EARLY:
                choices[LATE].append((user.destructor_uses, target))
            # A destructor that is merely lucky is left out: the rules do not say what it is.

    for uses, target in rng.sample(choices[None], min(len(choices[None]), len(order))):
        uses.append(target)
    faults = {}
    kinds = [kind for kind in (EARLY, LUCKY, LATE) if choices[kind]]
    if kinds and rng.random() < 2 / 3:
        for kind in rng.choices(kinds, k=rng.randint(1, 5)):
            uses, target = rng.choice(choices[kind])
            if target not in faults:
                faults[target] = kind
                uses.insert(rng.randint(0, len(uses)), target)
    return {(kind, target.name) for target, kind in faults.items()}


def source(rng, file, program, order):
    declarations = {}  # An ordered set.

    def declare(variable):
        declaration = variable.shape.declaration.format(v=variable.identifier)
        declarations[variable.scoped(f"extern {declaration};")] = None

    def use(user, target):
        shape = target.shape
        if target.private:
            visible = user and target in file.variables[:file.variables.index(user)]
        else:
            visible = user and shape is not OWNER and shape.header in ("", file.header)
        write = user and shape.writable and rng.random() < 0.25
        if visible and rng.random() < 0.6:
            if not target.private:
                declare(target)
            value = "++" * bool(write) + shape.value.format(v=f"::{target.name}")
        else:
            function = f"{'bump' if write else 'get'}_{target.identifier}()"
            declarations[f"long {function};"] = None
            value = function
        return f'used("{target.name}", {value})'

    def total(user, targets):
        return " + ".join(use(user, target) for target in targets) or "0"

    lines = []
    for variable in file.variables:
        shape, identifier = variable.shape, variable.identifier
        priority = ""
        if variable.priority != DEFAULT_PRIORITY:
            priority = f" __attribute__((init_priority({variable.priority})))"
        if shape is OWNER:
            lines.append(variable.scoped(
                f"struct {identifier}_type : Record {{ using Record::Record; ~{identifier}_type() "
                f"{{ second += {total(variable, variable.destructor_uses)}; }} }};"))
        if shape.destructor:
            witness = f'static Witness witness_{identifier}{priority}("{variable.name}");'
            lines += ["#ifdef WITNESS", witness, "#endif"]
        number = f'made("{variable.name}", {total(variable, variable.initializer_uses)})'
        lines.append(variable.scoped(
            "static " * variable.private + shape.declaration.format(v=identifier) + priority
            + shape.initializer.format(n=number) + ";"))
        value = shape.value.format(v=variable.name)
        lines.append(f"long get_{identifier}() {{ return {value}; }}")
        if shape.writable:
            lines.append(f"long bump_{identifier}() {{ return ++{value}; }}")
    if file is program.files[0]:
        reached = [variable for variable in order if linkable(program, program, variable)]
        lines.append(f"int main() {{ return {total(None, reached)} < 0; }}")
    headers = [f"#include <{file.header}>"] if file.header else []
    return "\n".join(['#include "prelude.h"', *headers, *declarations, *lines, ""])


def run_compiler(folder, compiler, *arguments):
    subprocess.run([*compiler.split(), "-w", *arguments], cwd=folder, check=True)


def compile_all(folder, compiler, jobs):
    """Each job is a file and its extra flags."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: run_compiler(folder, compiler, "-std=c++11", "-c", *job), jobs))


def object_name(name):
    return name.replace(".cpp", ".o")


def write(seed, folder):
    """Returns the modules, the variables in the order of their initialization, and the truth."""
    rng = random.Random(seed)
    modules = make_modules(rng)
    make_files(rng, modules)
    program = modules[-1]
    order = start_order(program)
    truth = add_uses(rng, program, order)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "prelude.h").write_text(PRELUDE)
    for module in modules:
        for file in module.files:
            (folder / file.name).write_text(source(rng, file, program, order))
    return modules, order, truth


def build(modules, folder, compiler):
    program = modules[-1]
    compile_all(folder, compiler, [[file.name] + ["-fPIC"] * (module is not program)
                                   for module in modules for file in module.files])
    for module in modules:
        if module is program:
            flags = ["-rdynamic", "-Wl,--allow-shlib-undefined"] if module.needed else []
        else:
            flags = ["-shared", "-fPIC", f"-Wl,-soname,{module.name}"]
        run_compiler(folder, compiler, *(object_name(file.name) for file in module.files), *flags,
                     "-Wl,--push-state,--no-as-needed", *(other.name for other in module.needed),
                     "-Wl,--pop-state", "-Wl,-rpath,$ORIGIN", "-o", module.name)
    return folder / program.name


def generate(seed, folder, compiler):
    """Writes and builds a program. Returns its path and its set of (kind, variable).

    `compiler` is a C++ compiler and its flags, as one string.
    """
    folder = Path(folder).resolve()
    modules, _, truth = write(seed, folder)
    return build(modules, folder, compiler), truth


def many_globals(count, folder, compiler):
    """Builds a clean program of `count` globals with destructors, and returns its path.

    Each constructor and destructor uses the global above it in its file.
    """
    per_file = 250  # Compilers are slower than linear in the size of an initializer.
    cell = "struct Cell { explicit Cell(Cell *above); ~Cell(); Cell *above; long depth; };\n"
    sources = {"main.cpp": "#include <stdio.h>\n" + cell + """\
static long alive;
Cell::Cell(Cell *cell) : above(cell), depth(cell ? cell->depth + 1 : 0) { ++alive; }
Cell::~Cell() { if (above) above->depth += depth; if (--alive == 0) puts("all destroyed"); }
int main() { printf("%ld globals\\n", alive); }
"""}
    for first in range(0, count, per_file):
        sources[f"cells{first}.cpp"] = cell + f"Cell cell{first}(nullptr);\n" + "".join(
            f"Cell cell{index}(&cell{index - 1});\n"
            for index in range(first + 1, min(first + per_file, count)))
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text)
    compile_all(folder, compiler, [[name] for name in sources])
    run_compiler(folder, compiler, *map(object_name, sources), "-o", "prog")
    return folder / "prog"


def confirm(seed, folder, compiler):
    """Compares the truth with a run in which a witness beside each variable tells of its end."""
    modules, order, truth = write(seed, folder)
    program = build(modules, folder, f"{compiler} -DWITNESS")
    output = subprocess.check_output([program], text=True, timeout=10)
    dynamic = [variable.name for variable in order if variable.shape.dynamic]
    started, gone, seen = [], set(), set()
    for event, name, *value in map(str.split, output.splitlines()):
        if event == "init":
            started.append(name)
        elif event == "gone":
            gone.add(name)
        elif event == "use" and name in gone:
            seen.add((LATE, name))
        elif event == "use" and name in dynamic and name not in started:
            assert value in (["0"], ["1"]), f"seed {seed}: {name} had a value too soon"
            seen.add((EARLY, name))
    assert started == dynamic, f"seed {seed}: initialized as {started}, not as {dynamic}"
    expected = {fault for fault in truth if fault[0] != LUCKY}
    assert seen == expected, f"seed {seed}: saw {seen}, not {expected}"


def main(seeds="20", compiler="g++ -O2"):
    for seed in range(int(seeds)):
        with tempfile.TemporaryDirectory() as folder:
            confirm(seed, Path(folder), compiler)
    print(f"{seeds} seeds confirmed with {compiler}")


if __name__ == "__main__":
    main(*sys.argv[1:])
