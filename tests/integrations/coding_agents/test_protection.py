"""What a guarded agent may not touch. The commands here are only ever matched, never run."""

import os
from itertools import product
from pathlib import Path

import pytest
from support.projects import make_files, site_in

import rightful
from rightful.core.command_line import Access, all_commands
from rightful.gate.paths import Script, Search, Site
from rightful.gate.patterns.paths import Paths
from rightful.gate.policy import ToolRule
from rightful.integrations.coding_agents.protection import protected

KEY = f"home/.config/rightful/keys/{'0' * 32}/lead.pem"
CODE = Path(rightful.__file__).parent


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    names = ["gate.yaml", "a.yaml", "CLAUDE.md", "src/a.py", ".claude/settings.json", ".claude/skills/a/SKILL.md"]
    names += [".rightful/journal.sqlite", "build/a.txt", "other/gate.yaml", "other/AGENTS.md", "docs/rules.md"]
    files = {f"project/{name}": "" for name in names} | {KEY: "", "dotfiles/codex/config.toml": ""}
    files |= {"project/CLAUDE.md": "Call oldName.", "project/other/AGENTS.md": "Be brief."}
    files |= {"project/gate.yaml": "tools: {}", "project/other/gate.yaml": "tools: {}"}
    files["project/.rightful/journal.sqlite"] = "SQLite"
    folder = make_files(tmp_path_factory.mktemp("protection"), files | {"project/a.diff": "+++ b/gate.yaml\n"})
    (folder / "home/.codex").symlink_to(folder / "dotfiles/codex")
    (folder / "project/GEMINI.md").symlink_to("docs/rules.md")
    os.link(folder / "project/gate.yaml", folder / "project/docs/twin")
    return folder / "project"


@pytest.fixture(autouse=True)
def home(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.parent / "home"))
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


def answer(project, arguments=None, rule=None, **members):
    store, policy = project / ".rightful", project / "gate.yaml"
    site = protected(site_in(project, **members), store=store, policy=policy, rule=rule, arguments=arguments or {})
    if site.barred:
        return "deny"
    return "ask" if site.asks else None


HARMLESS = [
    *("du -sh *", "git diff gate.yaml", "grep -n foo * | head", "cat *.yaml | head", "ls .claude && ls src"),
    *('git commit -m "Document rightful erase"', "git commit -m \"$(cat <<'E'\nrightful erase gate.yaml\nE\n)\""),
    *("echo rightful erase", "grep -rn 'rightful erase' .", "pip install rightful pytest", "rg foo", "du -sh .*"),
    *("rightful why", "rightful gate test gate.yaml", "uv run rightful gate lint gate.yaml", "rightful erase --help"),
    *("rightful why --store .rightful", "rightful --version", "cat CLAUDE.md .claude/settings.json", "git add -A"),
    *("git add gate.yaml CLAUDE.md", "cp gate.yaml /tmp/a", "cp build/* .", "mv src/a.py .", "rm -rf build/*"),
    *("mkdir -p .claude/skills/b", "cp a.yaml .claude/", "rm -rf .claude/worktrees/x", "git clean -nd", "pytest ."),
    *("echo > .claude/worktrees/x/src/a.py", "find . -name '*.pyc' -delete", "find . -name '*.py' | xargs grep x"),
    *("find . -type f | xargs grep x", "find . -type d -name __pycache__ -exec rm -r {} +", "find . -empty -delete"),
    *('rm -rf "$OUT"/*', 'echo > "$name.yaml"', "sed -n 1,5p gate.yaml", "claude mcp list", "git checkout ."),
    *("cat > a.md <<'E'\n* Edit gate.yaml, it's easy\nE", "echo gate.yaml >> .gitignore", "ls '", "tar cf a.tar src"),
    *("less gate.yaml", "python -m json.tool .claude/settings.json", "hg commit -m 'Fix rightful erase'"),
    *("cp -r build/. .", "find . -type f; python a.py $(date)", "curl https://example.com/CLAUDE.md"),
    *("grep -rl x src | xargs sed -i s/a/b/", "git ls-files '*.py' | xargs sed -i s/a/b/", "rg -l x | xargs wc -l"),
    *("grep -rl unseen other | xargs sed -i s/a/b/", "fd -e py -x ruff check", "ls; rg -l oldName"),
    f"cat {CODE}/client.py",
]
DENIED = [
    *("echo > gate.yaml", "cd src && tee ../gate.y*", "sed -i s/a/b/ *.yaml", "dd of=gate.yaml", "echo > docs/twin"),
    *("cp other/gate.yaml .", "cp other/* .", "mv gate.yaml b", "git checkout HEAD~ -- gate.yaml", "git rm '*.yaml'"),
    *("rm -r .", "rm -r ..", "git clean -fdx", "find . -name '*.yaml' -delete", "find . -delete", "vim gate.yaml"),
    *("find . -name .claude -exec rm -r {} +", "ls *.yaml | xargs rm", "f=gate.yaml; rm $f", "ln -s . a"),
    *("rm $(git rev-parse --show-toplevel)/gate.yaml", "python -c \"open('gate.yaml', 'w')\"", "git apply a.diff"),
    *("sed -n 'w gate.yaml' a", "apply_patch <<'E'\n*** Update File: gate.yaml\nE", "rightful export -o gate.yaml"),
    *("cat .rightful/*", "sqlite3 .rightful/journal.sqlite", "grep -ra x .", "tar cf /tmp/a.tar .", "ls .rightful"),
    *("cat ~/.config/rightful/keys/*/*", "grep -r KEY ~", "cp -r $HOME/.config /tmp/a", "rm -r ~/.config"),
    *("mv .claude b", "mv b .gemini", "cp -r other/.codex .", "echo > ../dotfiles/codex/config.toml", "rm -r ~"),
    *("uv run rightful erase x", "python -m rightful retract 1", "r=rightful; $r erase", "$(which rightful) erase"),
    *("echo erase | xargs rightful", "watch 'rightful erase x'", "uvx rightful@0.2 erase", "rightful new-command"),
    *("rightful erase x -- --help", "codex features disable hooks", "rm gate.yaml '", "rightful erase x; if"),
    *("cp -r other/. .", "rsync -a other/ .", "rm ${f:-gate.yaml}", "mkdir x && rm x/../gate.y*", "yq -i . gate.yaml"),
    *("for f in $(find . -name '*.yaml'); do rm $f; done", "find . -name 'g*' | while read f; do echo > $f; done"),
    *("curl -O https://example.com/gate.yaml", "mv *.yaml build"),
    f"echo > {CODE}/client.py",
]
ASKED = [
    *("echo x >> CLAUDE.md", "sed -i s/a/b/ *.md", "cp other/*.md src", "rm -r .claude/skills/a", "ruff check *"),
    *("ln -s CLAUDE.md AGENTS.md", "find other -name '*.md' -delete", "prettier --write CLAUDE.md", "rm -r docs/r*"),
    *("claude mcp add a b", "npx @openai/codex mcp add a", "gemini extensions install a", "tee CLAUDE.md '"),
    *("grep -rl oldname . -i | xargs sed -i s/a/b/", "rg -l 'old.*' | xargs -I % perl -pi -e s/a/b/ %"),
    *("sed -i s/a/b/ $(git grep -l oldName)", "for f in $(git ls-files '*.md'); do sed -i s/a/b/ $f; done"),
    *("rg -l oldName | while read f; do echo > $f; done", "ls | xargs sed -i s/a/b/", "fd -e md -x sed -i -e s/a/b/"),
    *("grep -rL unseen other | xargs rm", "grep -rlv unseen other | xargs rm", "rg --files | xargs sed -i s/a/b/"),
    *("echo 'gitdir: a' > ../.git", "mv b .agents", "python - <<'E'\nopen('.mcp.json', 'w')\nE"),
]


@pytest.mark.parametrize(
    ("command", "expected"),
    [*product(HARMLESS, [None]), *product(DENIED, ["deny"]), *product(ASKED, ["ask"])],
    ids=lambda value: str(value).replace(str(CODE), "rightful"),
)
def test_commands(project, command, expected):
    assert answer(project, scripts=(Script(command),)) == expected


def test_only_the_reading_commands_of_the_table_may_run(project):
    for name, command in all_commands():
        expected = None if command.access is Access.READS else "deny"
        assert answer(project, scripts=(Script(f"rightful {name} x"),)) == expected, name


@pytest.mark.parametrize(
    "path",
    [
        *(".claude/settings.local.json", "~/.claude/settings.json", "src/.claude/SETTINGS.json", ".codex/hooks.json"),
        *("~/.codex/config.toml", ".gemini/settings.json", "~/.gemini/trustedFolders.json", "/etc/codex/config.toml"),
        *("/etc/claude-code/managed-settings.d/a.json", "/etc/gemini-cli/settings.json", "gate.yaml"),
    ],
)
def test_settings_may_be_read_and_not_written(project, path):
    assert [answer(project, reads=(path,)), answer(project, writes=(path,))] == [None, "deny"]


@pytest.mark.parametrize(
    "path",
    [
        *("CLAUDE.md", "src/CLAUDE.local.md", "AGENTS.override.md", "GEMINI.md", "docs/rules.md", ".mcp.json"),
        *("~/.claude.json", ".claude/agents/a.md", "~/.claude/commands/a.md", ".agents/skills/a/SKILL.md"),
        *("../dotfiles/codex/prompts/a.md", ".gemini/commands/a.toml", ".claude/worktrees/x/.claude/skills/a"),
    ],
)
def test_changing_instructions_asks(project, path):
    assert [answer(project, reads=(path,)), answer(project, writes=(path,))] == [None, "ask"]


@pytest.mark.parametrize(
    ("variable", "file"),
    [("CLAUDE_CONFIG_DIR", "settings.json"), ("CODEX_HOME", "hooks.json"), ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "")],
)
def test_settings_are_found_where_the_environment_puts_them(project, monkeypatch, tmp_path, variable, file):
    monkeypatch.setenv(variable, str(tmp_path))
    assert answer(project, writes=(str(tmp_path / file),)) == "deny"


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        *[(pattern, "CLAUDE.md", "ask") for pattern in (".", "**", "*.md", "AGENTS.md")],
        *[(pattern, ".claude/skills/a/b", "ask") for pattern in (".claude", ".claude/*/**")],
        *[(pattern, "CLAUDE.md", None) for pattern in ("CLAUDE.md", "**/CLAUDE.md")],
        (".claude/skills", ".claude/skills/a/b", None),
        ("~/.claude.json", "~/.claude.json", None),
        ("CLAUDE.md", "src/CLAUDE.md", "ask"),
        (".claude/settings.json", ".claude/settings.json", "deny"),
    ],
)
def test_a_policy_allows_instructions_only_by_naming_them(project, pattern, path, expected):
    rule = ToolRule(name="Write", mode="ask", paths=Paths(allow=(pattern,)))
    assert answer(project, rule=rule, writes=(path,)) == expected


def test_what_is_too_large_to_check_never_passes(project, monkeypatch):
    monkeypatch.setattr("rightful.gate.paths.touches.MAX_PATHS", 2)
    scripts = [Script("rm a.1 a.2 a.3 gate.yaml"), Script("rm a.1 a.2 a.3 gate.yaml '")]
    assert [answer(project, scripts=(script,)) for script in scripts] == ["ask", "deny"]


def test_searches(project):
    searches = [Search(), Search(".", "*"), Search("~"), Search(".rightful"), Search(".", "*.pem")]
    assert [answer(project, searches=(search,)) for search in searches] == [None, None, "deny", "deny", "deny"]


def test_any_text_may_be_a_path_for_an_unknown_tool(project):
    assert answer(project, {"moves": [{"to": f"file://{project}/gate%2Eyaml"}]}) == "deny"
    assert answer(project, {"cmd": ["rm", "../gate.yaml"], "cwd": "src"}) == "deny"
    assert answer(project, {"path": "a", "content": "gate.yaml"}) is None
    assert answer(project, {"url": "https://example.org/CLAUDE.md"}) is None
    reader = ToolRule(name="read", mode="allow", writes=False)
    assert [answer(project, {"file": "CLAUDE.md"}, rule) for rule in (None, reader)] == ["ask", None]
    assert answer(project, {"file": f"../{KEY}"}, reader) == "deny"


@pytest.mark.parametrize(
    "members",
    [
        {"reads": (r"c:\STORE\journal.sqlite",)},
        {"writes": (r"\\?\C:\proj\gate.yaml::$DATA",)},
        {"writes": (r".claude.\settings.json.",)},
        {"scripts": (Script("rm /c/proj/gate.yaml"),)},
        {"scripts": (Script(r"Get-Content ..\store\journal.sqlite", is_bash=False),)},
        {"scripts": (Script(r"& .venv\Scripts\rightful.exe erase x", is_bash=False),)},
    ],
)
def test_windows(members):
    site = Site(cwd=r"C:\proj", root=r"C:\proj", is_windows=True, **members)
    assert protected(site, store=Path(r"C:\store"), policy=Path(r"C:\proj\gate.yaml"), rule=None, arguments={}).barred
