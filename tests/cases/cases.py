"""Reads and builds the labelled programs in this folder."""
import shlex
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def labels(name):
    return dict(word.split("=", 1) for word in shlex.split((FOLDER / name / "case").read_text()))


def names(expect=None):
    every = sorted(path.parent.name for path in FOLDER.glob("*/case"))
    return [name for name in every if expect in (None, labels(name)["EXPECT"])]


def build(name, out, compiler):
    """Returns the program. `compiler` is a C++ compiler and its flags, as one string."""
    label = labels(name)

    def run(*arguments, output):
        subprocess.run([*compiler.split(), "-w", "-pthread", *label.get("FLAGS", "").split(),
                        *arguments, "-o", out / output], cwd=FOLDER / name, check=True)
        return out / output

    def link(sources, output, *flags):
        position = ["-fPIC"] if "-shared" in flags else []
        objects = [run(*(["-x", "c"] if source.endswith(".c") else ["-std=c++17"]), *position,
                       "-c", source, output=f"{output}.{source}.o") for source in sources]
        return run(*objects, *flags, output=output)

    def link_libraries(key):
        entries = [entry.split(":") for entry in label.get(key, "").split()]
        return [link(files.split(","), f"lib{library}.so", "-shared",
                     f"-Wl,-soname,lib{library}.so") for library, files in entries]

    plugins, libraries = link_libraries("PLUGINS"), link_libraries("LIBS")
    # A static, position-independent program that has a search path crashes as it starts.
    search = ["-Wl,-rpath,$ORIGIN"] if plugins or libraries else []
    return link(label["SOURCES"].split(), "prog", "-Wl,--no-as-needed", *libraries, *search)
