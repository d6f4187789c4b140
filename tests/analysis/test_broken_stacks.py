from profviewer.analysis.broken_stacks import ROOT_NAME, gather_broken_stacks
from profviewer.model.validate import validate
from tests.analysis import reference
from tests.diff.builds import run


def native(stacks):
    """An address is in no library."""
    profile = run(stacks)
    names = map(profile.func_name, profile.frames.func.tolist())
    libs = [-1 if name.startswith("0x") and len(name) != 7 else 0 for name in names]
    return profile.replace(frames=profile.frames.replace(lib=libs))


def stacks_of(profile):
    found = {}
    for stack in profile.threads[0].samples.stack.tolist():
        path = ";".join(frame.name for frame in reference.read_stack(profile, stack))
        found[path] = found.get(path, 0) + 1
    return found


def test_broken_and_cut_stacks_get_one_root_and_keep_their_leaves():
    profile, note = gather_broken_stacks(
        native(
            {
                "_start;main;run;step": 3,
                "0x0;0x27249;main;run": 1,  # junk above a stripped libc
                "0x2;0xa521132e04002403;step": 2,
                "0x601000807;hash": 1,
                "run;step": 2,  # cut: other stacks show that it has callers
                "own_thread_entry;step": 1,
            }
        )
    )
    assert stacks_of(validate(profile)) == {
        "_start;main;run;step": 3,
        "0x27249;main;run": 1,
        f"{ROOT_NAME};step": 2,
        f"{ROOT_NAME};hash": 1,
        f"{ROOT_NAME};run;step": 2,
        "own_thread_entry;step": 1,
    }
    assert note.startswith("50% of the stacks")
    assert "--call-graph dwarf" in note


def test_a_few_broken_stacks_and_flat_profiles_are_left_alone():
    for stacks in ({"main;run": 99, "0x2;run": 1}, {"run": 5, "step": 5}, {"run;step;run": 9}):
        profile = native(stacks)
        assert gather_broken_stacks(profile) == (profile, None)
