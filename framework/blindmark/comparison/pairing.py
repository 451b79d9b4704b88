"""Works out which runs and rules the two arguments of `diff` stand for."""

from pathlib import Path

from blindmark.comparison.diff import Compared, Diff, compare
from blindmark.comparison.specs import Side, spec_changes
from blindmark.errors import at, some
from blindmark.runs.finding import find_run, is_spec, listed
from blindmark.runs.folder import Run, read_run, spec_of
from blindmark.sampling.freeze import frozen_sample
from blindmark.scoring.scored import Scored
from blindmark.spec.load import SpecFile, load_spec
from blindmark.spec.parts import file_digests, research_changes
from blindmark.summary.summary import needs_research


def _side(given: SpecFile | Run) -> Side:
    return Side(given.spec, given.manifest.digests if isinstance(given, Run) else file_digests(given.spec))


def _name(given: SpecFile | Run) -> str:
    return given.name if isinstance(given, Run) else at(given.path)


def _run_for(spec_file: SpecFile) -> Run | None:
    """The latest whole run that answers for a spec: its own if it has one, else one researched alike."""
    if not listed(spec_file.runs_path) or (sample := frozen_sample(spec_file)) is None:
        return None
    fitting = [
        each
        for each in listed(spec_file.runs_path)
        if each.manifest.sample == sample.id
        and each.manifest.selected is None
        and not research_changes(spec_of(*each), spec_file.spec)
    ]
    own = [each for each in fitting if each.spec_path == spec_file.path]
    return read_run((own or fitting)[-1].path, sample) if fitting else None


def diff_of(old: str | Path, new: str | Path, *, common: bool) -> Diff:
    specs = {name: load_spec(name) for name in (old, new) if is_spec(name)}
    first = specs.get(old) or read_run(find_run(old, specs.values()))
    known = first.sample if isinstance(first, Run) else None
    second = specs.get(new) or read_run(find_run(new, specs.values()), known)
    changes, names = spec_changes(_side(first), _side(second)), (_name(first), _name(second))
    notes = []
    if isinstance(first, SpecFile) and isinstance(second, SpecFile):
        alike = first.sample_path == second.sample_path and not research_changes(first.spec, second.spec)
        rescoring = alike and bool(changes)
        one = _run_for(first)
        other = one if rescoring else _run_for(second)
        if one is None or other is None:
            unrun = [first] if alike else [spec for spec, run in ((first, one), (second, other)) if run is None]
            notes = [f"No run to compare yet. Make one: blindmark run {at(spec.path)}" for spec in unrun]
            return Diff(old=Compared(name=names[0]), new=Compared(name=names[1]), spec=changes, notes=notes)
        notes += [f"Only scoring rules differ, so the run {one.name} serves both."] if rescoring else []
        sides = Scored(one, first.spec), Scored(other, second.spec)
    else:
        run = first if isinstance(first, Run) else second
        assert isinstance(run, Run)
        one_side, other_side = (
            Scored(each) if isinstance(each, Run) else Scored(run, each.spec) for each in (first, second)
        )
        sides = one_side, other_side
        if unapplied := [path for side in sides for path in needs_research(side)]:
            notes.append(f"Not applied, since these would need new research: {some(unapplied, 12)}.")
    diff = compare(*sides, changes, common=common, names=names)
    return diff.model_copy(update={"notes": notes + diff.notes})
