"""Fetches Debian source packages, leaving the host's apt configuration and lists alone."""
import subprocess
import tempfile
from pathlib import Path


def source_entries() -> str:
    """A deb-src line for each of Debian's own archives that the host takes binaries from."""
    targets = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main",
         "Identifier: Packages", "Origin: Debian", "Component: main"], text=True)
    if not targets.strip():
        raise SystemExit("apt knows no archive of Debian's: run apt-get update, on Debian")
    return "\n".join(sorted(set(targets.splitlines()))) + "\n"


def fetch(packages: list[str], cache: Path) -> None:
    """Unpacks each package that is not there yet into CACHE/PACKAGE/source."""
    missing = [package for package in packages if not (cache / package / "source").exists()]
    if not missing:
        return
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as name:
        folder = Path(name)
        (folder / "lists" / "partial").mkdir(parents=True)
        (folder / "sources.list").write_text(source_entries())
        # A file given with -c is read last, so it can clear the host's hooks.
        (folder / "apt.conf").write_text(
            f'Dir::Etc::SourceList "{folder}/sources.list";\n'
            'Dir::Etc::SourceParts "-";\n'
            f'Dir::State::Lists "{folder}/lists";\n'
            f'Dir::Cache "{folder}/cache";\n'
            "#clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success;\n")
        apt = ["apt-get", "-qq", "-c", folder / "apt.conf"]
        folder.chmod(0o755)
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "source", "--download-only", *missing], cwd=folder, check=True)
        for package in missing:
            [description] = folder.glob(f"{package}_*.dsc")
            # apt has checked the files against the archive's signed index.
            subprocess.run(["dpkg-source", "-q", "--no-check", "--extract", description,
                            folder / "source"], check=True)
            (cache / package).mkdir(exist_ok=True)
            (folder / "source").rename(cache / package / "source")
