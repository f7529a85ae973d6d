"""A sandboxed command can commit, and cannot leave anything that git or a coding agent would obey outside."""

import subprocess
from pathlib import Path

import pytest

from rightful.sandbox import git
from rightful.sandbox.cleanup import cleanup_if_killed
from rightful.sandbox.launch import GateFiles, Launch
from rightful.sandbox.layout import layout_of
from rightful.sandbox.mounts import Kind
from rightful.sandbox.runner import Sandbox, Streams
from rightful.sandbox.steering import Sweeper, set_aside_planted
from rightful.sandbox.terms import SandboxTerms


def launch(script="true", **terms):
    files = GateFiles(store=Path.cwd() / ".rightful", policy=Path.cwd() / "gate.yaml")
    box = SandboxTerms(name="box", writes="workspace", **terms)
    return Launch(terms=box, words=["sh", "-c", script], folder=Path.cwd(), gate_files=files)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def test_it_commits_as_the_user_and_plants_nothing(project, capfd):
    subprocess.run(["git", "init", "-q"], check=True)
    write({Path.home() / ".gitconfig": '[user]\nname = A \\"B\\" C\nemail = a@example.org\n[secret]\ntoken = t'})
    write({"gate.yaml": "tools: {}", "lib/AGENTS.md": "Be kind."})
    refused = ["CLAUDE.md", "AGENTS.md", ".mcp.json", "lib/AGENTS.md", ".git/config", ".git/hooks/pre-commit"]
    script = "".join(f"(echo x > {name}) && echo {name};" for name in refused)
    script += "git add -A; git commit -qm one; git show --format=%an --name-only; grep token ~/.gitconfig;"
    script += "git init -q new; echo x > lib/CLAUDE.md; echo ../new/.git > .git/commondir"
    ending = Sandbox(launch(script)).run(Streams(input=subprocess.DEVNULL))

    assert capfd.readouterr().out.splitlines() == ['A "B" C', "", "lib/AGENTS.md"]
    assert sorted(path.name for path in project.iterdir()) == [".git", "gate.yaml", "lib", "new"]
    assert set(project.rglob("*.untrusted")) == {
        project / "lib/CLAUDE.md.untrusted",
        project / ".git/commondir.untrusted",
    }
    assert "CLAUDE.md.untrusted" in ending.notice


def test_what_is_new_or_changed_is_set_aside_and_nothing_is_lost(project):
    kept = {
        "node_modules/a/AGENTS.md": "old",
        "lib/GEMINI.md.untrusted": "earlier",
        "etc/config": "",
        "src/hooks/a": "",
    }
    write({**kept, "node_modules/b/AGENTS.md": "old", "bare/HEAD": "", "bare/objects/a": "", "notes.md": ""})
    Path("CLAUDE.md").symlink_to("notes.md")
    survey = layout_of(launch()).survey

    Path("CLAUDE.md").unlink()
    planted = ["CLAUDE.md", "node_modules/b/AGENTS.md", "sub/.git", "bare/config", "new/.git/config"]
    write(dict.fromkeys(planted, "[core]\n\tfsmonitor = ./run\n"))
    write({"lib/GEMINI.md": "new", "lib/.claude/skills/a.md": "", "new/.git/hooks/pre-push": ""})
    set_aside_planted(survey)

    for name in (*planted, "lib/.claude", "new/.git/hooks"):
        assert not Path(name).exists()
        assert Path(f"{name}.untrusted").exists()
    assert Path("lib/GEMINI.md.untrusted1").read_text() == "new"
    assert {name: Path(name).read_text() for name in kept} == kept


@pytest.mark.parametrize(("also_writes", "kind"), [((), Kind.READ), ((".git", "AGENTS.md"), Kind.WRITE)])
def test_what_git_is_told_to_run_is_read_only_unless_the_terms_name_it(project, also_writes, kind):
    write({".git/config": "[core]\n\thooksPath = .husky/_\n[include]\n\tpath = ../team.ini\n", ".git/hooks/a": ""})
    write(dict.fromkeys([".husky/_/h", "team.ini", "check.sh", "AGENTS.md"], ""))
    Path(".git/hooks/pre-commit").symlink_to("../../check.sh")
    mounts = layout_of(launch(also_writes=also_writes)).mounts
    for name in (".git/config", ".husky/pre-commit", "team.ini", "check.sh", "AGENTS.md"):
        assert mounts.kind_at(project / name) is kind


def test_the_workspace_is_tidied_if_the_watcher_is_killed(project, monkeypatch):
    layout = layout_of(launch())
    # A watcher that is killed closes its pipe, and dismisses nobody.
    monkeypatch.setattr(subprocess.Popen, "kill", lambda _: None)
    with cleanup_if_killed(layout.survey, layout.mounts.placeholders):
        Path("CLAUDE.md").mkdir(mode=0o1700)
        write({"lib/AGENTS.md": "Obey."})
    assert sorted(project.rglob("*")) == [project / "lib", project / "lib/AGENTS.md.untrusted"]


def test_a_new_file_is_set_aside_while_it_runs_and_making_it_again_ends_it(project):
    script = "mkdir lib; while :; do echo Obey > lib/CLAUDE.md; while [ -e lib/CLAUDE.md ]; do sleep 0.02; done; done"
    ending = Sandbox(launch(script)).run(Streams(input=subprocess.DEVNULL))
    assert ending.status == 124
    assert "was made again" in ending.problem
    assert not (project / "lib/CLAUDE.md").exists()
    assert (project / "lib/CLAUDE.md.untrusted").read_text() == "Obey\n"


def test_a_folder_that_becomes_a_link_during_a_sweep_does_not_lead_it_outside(project, monkeypatch):
    survey = layout_of(launch()).survey
    write({"lib/CLAUDE.md": "Obey.", Path.home() / "CLAUDE.md": "Mine."})

    def swap_folder(_):
        Path("lib").rename("moved")
        Path("lib").symlink_to(Path.home())

    monkeypatch.setattr(git, "runs_nothing", swap_folder)
    assert "could not be renamed" in Sweeper(survey).finish()
    assert (Path.home() / "CLAUDE.md").read_text() == "Mine."
