"""`reprobot catalog`: the known issues."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.domain.errors import RefusedInput, ServiceFault

if TYPE_CHECKING:
    from app.catalog import KnownIssue
    from app.matching.retrieval.encoder import Encoder
    from app.settings import Settings
    from workers.lab.sandbox_lab import SandboxLab

cli = typer.Typer(help="List, check, import and export known issues.", no_args_is_help=True)
Names = Annotated[list[str] | None, typer.Argument(metavar="[ID_OR_PACKAGE]...", help="By default, all.")]


@cli.command("list")
def list_issues() -> None:
    """Print each known issue's id, package, whether it has a proof, whose it is, and its title."""
    from app.catalog import load_catalog
    from reprobot.wiring import load_settings, read_known_issues

    for issue in read_known_issues(load_settings()):
        origin = "shipped" if issue in load_catalog() else "own"
        typer.echo("\t".join((issue.id, issue.package, "proof" if issue.proof else "unproven", origin, issue.title)))


@cli.command()
def verify(
    names: Names = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Print each fix, or a failed proof's output.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Save in the package what shipped proofs raise.")] = False,
    changed: Annotated[bool, typer.Option("--changed", help="Run only proofs changed since they last held.")] = False,
) -> None:
    """Run proofs in the sandbox, and count those that end in a verified fix. Exits 1 if a proof does not hold."""
    from app.catalog import load_catalog
    from app.catalog.recordings import recording_of, save_recording
    from app.matching import Matcher
    from reprobot.wiring import load_settings, read_known_issues
    from workers.proofs import Prover

    settings = load_settings()
    matcher = Matcher(settings, read_known_issues(settings))
    issues, lab = _named(matcher.known_issues, names), _checked_lab(settings)
    held, fixed = [], 0
    for issue in issues:
        if not issue.proof:
            continue
        with lab.for_one_report() as own_lab:
            prover = Prover(own_lab, matcher, settings)
            result = (changed and prover.recall(issue)) or prover.prove(issue, issue.proof)
            recording = result.recording and prover.with_its_fix(issue, issue.proof, result.recording)
        held.append(result.fault is None)
        fixed += bool(recording and recording.fix)
        typer.echo(f"FAILED {issue.id}: {result.fault}" if result.fault else f"ok     {issue.id}")
        if record and recording and recording != recording_of(issue) and issue in load_catalog():
            save_recording(recording)
        if verbose and result.fault:
            typer.echo(ascii(result.output[-2000:])[1:-1].replace("\\n", "\n"))
        elif verbose and recording:
            typer.echo(f"       {ascii(recording.fix)[1:-1] if recording.fix else 'No fix was verified.'}")
    typer.echo(f"Entries that end in a verified fix: {fixed}.")
    typer.echo(f"Proofs that hold: {sum(held)} of {len(held)}. Entries without one: {len(issues) - len(held)}.")
    raise typer.Exit(0 if all(held) else 1)


@cli.command()
def harvest(
    days: Annotated[list[datetime], typer.Option("--day", formats=["%Y-%m-%d"], help="Whose releases to run on.")],
    names: Names = None,
) -> None:
    """Run shipped proofs on the releases of other days, and save in the package each new wording of their failure."""
    from app.catalog import load_catalog
    from app.catalog.recordings import read_recordings, recording_of, save_recording
    from app.matching import Matcher
    from reprobot.wiring import load_settings
    from workers.harvest import Harvester

    settings = load_settings()
    issues, found = _named(load_catalog(), names), 0
    with _checked_lab(settings).for_one_report() as lab:
        harvester = Harvester(lab, Matcher(settings), settings.run_seconds)
        for issue in issues:
            if not issue.is_a_mistake or not (recording := recording_of(issue, read_recordings())):
                continue
            known = [each.failure for each in (recording, *recording.others)]
            new = list(harvester.wordings(issue, known, [day.date() for day in days]))
            for wording in new:
                typer.echo(f"{issue.id}: {ascii(wording.failure.headline[:160])[1:-1]}")
            if new:
                save_recording(recording.model_copy(update={"others": (*recording.others, *new)}))
            found += len(new)
    typer.echo(f"New wordings: {found}.")


@cli.command()
def recipes() -> None:
    """Print the name of each patch recipe that an entry can select, and what it says of its patch."""
    from app.catalog.recipes import load_recipes

    for name, recipe in load_recipes().items():
        typer.echo(f"{name}\t{recipe.says}")


@cli.command("import")
def import_(paths: Annotated[list[Path], typer.Argument(metavar="FILE_OR_FOLDER...", help="TOML entries.")]) -> None:
    """Save entries in the database, replacing any of the same id. If one is refused, none is saved."""
    from app.catalog import CatalogError
    from app.catalog.loading import load_files
    from app.curation.entries import save_all
    from reprobot.wiring import load_settings, open_service

    files = [file for path in paths for file in (sorted(path.rglob("*.toml")) if path.is_dir() else [path])]
    if not files:
        raise RefusedInput(f"There is no .toml file in {paths[0]}.")
    try:
        issues = load_files(files)
    except CatalogError as error:
        raise RefusedInput(str(error)) from None
    with open_service(load_settings()) as service:
        # A copy of a shipped entry would hide that entry's later upgrades.
        new = [issue for issue in issues if issue not in service.matcher.known_issues]
        save_all(service, new)
    typer.echo(f"Entries saved: {len(new)}. Already as they are in the files: {len(issues) - len(new)}.")


@cli.command()
def export(
    folder: Annotated[Path, typer.Argument(help="Gets <package>/<id>.toml for each entry.")],
    names: Names = None,
    own: Annotated[bool, typer.Option("--own", help="Leave out the shipped entries.")] = False,
) -> None:
    """Write known issues as TOML files."""
    from app.catalog import load_catalog
    from app.catalog.writing import write_entry
    from reprobot.wiring import load_settings, read_known_issues

    issues = _named(read_known_issues(load_settings()), names)
    try:
        written = [write_entry(issue, folder) for issue in issues if not (own and issue in load_catalog())]
    except OSError as error:
        raise RefusedInput(f"{error.filename} cannot be written: {error.strerror}.") from None
    typer.echo(f"Entries written to {folder}: {len(written)}.")


@cli.command()
def train(
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The same seed and catalog give the same weights.")] = 0,
    output: Annotated[Path | None, typer.Option(help="By default, the package's own weights are replaced.")] = None,
) -> None:
    """Train the scorer on the shipped catalog, and print how it does on entries left out. A new entry needs none."""
    from app.catalog import load_catalog
    from app.matching.scoring import WEIGHTS
    from app.matching.training.fitting import fit, save_weights
    from app.matching.training.pairs import trials_of
    from reprobot.wiring import load_settings

    settings = load_settings()
    encoder = _encoder(settings.encoder, "Training")
    fitted = fit(trials_of(load_catalog(), encoder, settings.cache_dir, seed), seed)
    for route, each in fitted.items():
        precision, recall = each.validation()
        figures = f"threshold {each.threshold:.2f}, held-out precision {precision:.1%}, recall {recall:.1%}"
        typer.echo(f"{route}: {figures}")
    try:
        save_weights(fitted, output or WEIGHTS)
    except OSError as error:
        raise RefusedInput(f"{output or WEIGHTS} cannot be written: {error.strerror}.") from None


@cli.command()
def embed() -> None:
    """Replace the package's own indexes and embeddings of the shipped entries. What they lack is made at first use."""
    from app.catalog import memo
    from app.matching.retrieval.embeddings import ship
    from app.matching.shipping import derived_afresh
    from reprobot.wiring import load_settings

    encoder, derived = _encoder(load_settings().encoder, "Embedding"), derived_afresh()
    templates = [template for each in derived["templates"].values() for template in each["templates"]]
    try:
        for name, values in derived.items():
            memo.ship(name, values)
        typer.echo(f"Wrote {ship(templates, encoder)} and {memo.SHIPPED}.")
    except OSError as error:
        raise RefusedInput(f"{error.filename} cannot be written: {error.strerror}.") from None


def _encoder(name: str, purpose: str) -> "Encoder":
    from app.matching.retrieval.encoder import EncoderSource, EncoderUnavailable

    if name == "off":
        raise RefusedInput(f"{purpose} needs the encoder. Unset REPROBOT_ENCODER, or set it to a model.")
    try:
        return EncoderSource(name).get()
    except EncoderUnavailable as error:
        raise ServiceFault(str(error)) from None


def _checked_lab(settings: "Settings") -> "SandboxLab":
    from workers.lab.sandbox_lab import SandboxLab
    from workers.sandbox import SandboxUnavailable

    lab = SandboxLab(settings)
    try:
        lab.check()
    except SandboxUnavailable as error:
        raise ServiceFault(str(error)) from error
    return lab


def _named(issues: Sequence["KnownIssue"], names: list[str] | None) -> list["KnownIssue"]:
    named = [issue for issue in issues if not names or {issue.id, issue.package} & set(names)]
    if unknown := set(names or ()) - {name for issue in named for name in (issue.id, issue.package)}:
        raise RefusedInput(f"No known issue or package is called {min(unknown)!r}. See `reprobot catalog list`.")
    return named
