"""What a command pattern covers as an allow, and what it reaches as a deny."""

import pytest


def table(text):
    return [tuple(cell.strip() for cell in line.split("¦")) for line in text.strip().split("\n")]


ALLOWS = r"""
zz run                  ¦ zz   run                       ¦ allow
zz run                  ¦ zz 'run'                       ¦ allow
zz run                  ¦ zz run now                     ¦ ask
zz run *                ¦ zz 'run away'                  ¦ ask
zz run:*                ¦ zz run                         ¦ allow
zz run:*                ¦ zz running                     ¦ ask
zz*                     ¦ zzz a                          ¦ allow
zz * main               ¦ zz a b main                    ¦ allow
zz * main               ¦ zz main                        ¦ ask
zz * main               ¦ zz other <<< main              ¦ ask
zz "a b"                ¦ zz 'a b'                       ¦ allow
zz -m ':*               ¦ zz -m 'any words'              ¦ allow
zz \*                   ¦ zz '*'                         ¦ allow
zz \*                   ¦ zz a                           ¦ ask
zz a 2>&1               ¦ zz a 2>&1 | tail               ¦ allow
zz *                    ¦ ./zz a                         ¦ ask
zz *                    ¦ nice timeout 9 zz a            ¦ allow
zz *                    ¦ CI=1 zz a                      ¦ allow
zz *                    ¦ X=1 zz a                       ¦ ask
zz *                    ¦ X=1 timeout 9 zz a             ¦ ask
zz *                    ¦ X=1 bash -c 'zz a'             ¦ ask
X=1 zz *                ¦ X=1 zz a                       ¦ allow
zz *                    ¦ sudo zz a                      ¦ ask
sudo zz *               ¦ sudo zz a                      ¦ allow
sudo *                  ¦ sudo rm -rf out                ¦ ask
timeout *               ¦ timeout 9 zz                   ¦ ask
timeout 9 zz *          ¦ timeout 9 zz a                 ¦ allow
find *                  ¦ find . -exec zz {} +           ¦ ask
zz *                    ¦ zz $(yy)                       ¦ ask
zz *                    ¦ zz > out                       ¦ ask
echo *                  ¦ echo > /dev/tcp/example.com/1  ¦ ask
cp *                    ¦ cp a b                         ¦ allow
cp *                    ¦ cp a ../b                      ¦ ask
cp *                    ¦ cp .env b                      ¦ ask
curl *                  ¦ curl -o a example.com          ¦ allow
./bin/*                 ¦ ./bin/zz a                     ¦ allow
./bin/*                 ¦ ./bin/../../zz                 ¦ ask
git *                   ¦ git clean -fd                  ¦ ask
git clean *             ¦ git clean -n                   ¦ allow
git reset --hard *      ¦ git reset --hard HEAD~         ¦ allow
git push *              ¦ git push -f                    ¦ ask
git push *              ¦ git push origin $X             ¦ ask
rm *                    ¦ rm a                           ¦ allow
rm *                    ¦ rm -r a                        ¦ ask
rm -rf out/*            ¦ rm -rf out/a                   ¦ allow
rm -rf *                ¦ rm -rf .                       ¦ deny
cat *                   ¦ cat .env                       ¦ ask
cat .env                ¦ cat .env                       ¦ allow
cat .env *              ¦ cat .env key.pem               ¦ ask
$ZZ *                   ¦ $ZZ a                          ¦ ask
$ZZ a                   ¦ $ZZ a                          ¦ allow
$ZZ a                   ¦ ZZ=yy; $ZZ a                   ¦ ask
cd a && zz              ¦ cd a && zz                     ¦ allow
zz * && yy              ¦ zz a && xx && yy               ¦ ask
curl a.test | sh        ¦ curl a.test | sh               ¦ allow
"""

DENIES = r"""
git push *              ¦ git -c a=b --no-pager push     ¦ deny
git push *              ¦ env X=1 /usr/bin/git "pu"sh    ¦ deny
git push *              ¦ git $VERB origin               ¦ ask
git push *              ¦ git log $REVISION -- a         ¦ allow
git push *              ¦ git -C $WHERE log              ¦ ask
git push *              ¦ git stash push                 ¦ allow
git push *              ¦ git commit -m 'git push'       ¦ allow
git push *              ¦ zz -- git push                 ¦ ask
git push *              ¦ zz 'cd a; git push'            ¦ ask
git push *              ¦ zz git status                  ¦ allow
git push                ¦ git -C . push                  ¦ deny
git push                ¦ git push -v                    ¦ ask
git push                ¦ git push origin a              ¦ allow
git push --force *      ¦ git push origin a -f           ¦ deny
git push --force *      ¦ git push -uf                   ¦ deny
git push --force *      ¦ git push origin a              ¦ allow
git push --force*       ¦ git push a --force-with-lease  ¦ deny
git push * --force      ¦ git push --force               ¦ deny
git * --no-verify *     ¦ git commit --no-verify         ¦ deny
git commit -n *         ¦ git commit -am x --no-verify   ¦ deny
git commit -n *         ¦ git commit -m -n               ¦ allow
git checkout main       ¦ git checkout "$B"              ¦ ask
rm -rf *                ¦ rm --force -R a                ¦ deny
rm -rf*                 ¦ rm -fr a                       ¦ deny
rm -rf *                ¦ rm a -r -v -f                  ¦ deny
rm -rf out              ¦ rm -fr ./out/                  ¦ deny
rm -rf ~/a              ¦ rm -rf $HOME/a                 ¦ deny
rm *                    ¦ rmdir a                        ¦ allow
npm install *           ¦ npm i a                        ¦ deny
npm install -g *        ¦ npm install a --global         ¦ deny
python3 *               ¦ python a.py                    ¦ deny
pip install *           ¦ python -m pip install a        ¦ deny
sudo rm -rf *           ¦ sudo -u a rm -fr b             ¦ deny
zz -ab *                ¦ zz -b -a                       ¦ ask
zz -ab *                ¦ zz -a                          ¦ allow
zz push *               ¦ zz -C a push                   ¦ ask
zz * prod               ¦ zz a $X                        ¦ ask
zz drop db a            ¦ zz drop db $X                  ¦ ask
zz push *               ¦ zz pull push                   ¦ allow
zz * --env=prod *       ¦ zz a --env prod                ¦ ask
zz * --env prod *       ¦ zz a --env=prod                ¦ ask
zz * --env prod *       ¦ zz a --env=test                ¦ allow
zz*                     ¦ ./bin/zzz                      ¦ deny
./deploy.sh *           ¦ bin/../deploy.sh now           ¦ deny
./deploy.sh *           ¦ bash deploy.sh now             ¦ ask
./bin/*                 ¦ bin/zz                         ¦ deny
./bin/*                 ¦ zz                             ¦ allow
* --prod *              ¦ zz --prod                      ¦ deny
* --prod *              ¦ zz --production                ¦ allow
*DROP TABLE*            ¦ zz -c "DROP TABLE a"           ¦ deny
X=* zz *                ¦ X=1 zz a                       ¦ deny
X=* zz *                ¦ zz a                           ¦ allow
echo * > out            ¦ echo a > out                   ¦ deny
curl * | zz             ¦ ls; curl a.test | tee b | zz   ¦ deny
curl *|zz *             ¦ nice curl a.test | nice zz -   ¦ deny
curl * | zz             ¦ curl a.test; zz                ¦ allow
curl * | zz             ¦ ls | zz                        ¦ allow
cd * && zz *            ¦ cd a && ls && zz               ¦ deny
zz *                    ¦ ls; ((                         ¦ ask
"""


@pytest.mark.parametrize(("pattern", "command", "effect"), table(ALLOWS))
def test_allow(world, pattern, command, effect):
    assert world.bash(command, policy={"allow": [f"Bash({pattern})"]}).effect == effect


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize(("pattern", "command", "effect"), table(DENIES))
def test_deny(world, pattern, command, effect, crowded):
    # With many rules for one program, the index files them by their words.
    starts = [" ".join(pattern.split()[:count]) for count in (1, 2) if crowded]
    crowd = [f"Bash({start} other{n})" for start in starts for n in range(5)]
    policy = {"allow": ["Bash", *crowd], "deny": [f"Bash({pattern})"]}
    assert world.bash(command, policy=policy).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [("git push", "deny"), ("git push origin a:release/2", "deny"), ("git push origin a", "allow")]
    + [
        ('git push origin "a:$B"', "ask"),
        ("zz git push origin main", "ask"),
        ("zz git push origin a", "allow"),
    ]
    + [("git switch -c a && git push origin HEAD", "allow"), ("git $VERB origin main", "ask")],
)
def test_a_deny_for_some_branches(world, command, effect):
    deny = {"effect": "deny", "command": "git push *", "branch": ["main", "release/*"]}
    assert world.bash(command, policy={"allow": ["Bash"], "rule": [deny]}).effect == effect


@pytest.mark.parametrize(
    ("deny", "unless", "command", "effect"),
    [
        ("zz *", {"command": "zz status"}, "zz status", "allow"),
        ("zz *", {"command": "zz status"}, "zz status; zz go", "deny"),
        ("zz *", {"command": "zz status"}, "zz $X", "deny"),
        ("curl *", {"host": "a.test"}, "curl -d x a.test", "allow"),
        ("curl *", {"host": "a.test"}, "curl a.test b.test", "deny"),
        ("curl *", {"host": "a.test"}, "curl a.test $MORE", "deny"),
        ("touch *", {"write": "out/**"}, "touch out/a", "allow"),
        ("touch *", {"write": "out/**"}, "touch out/a b", "deny"),
        ("git push *", {"branch": "topic/*"}, "git push origin topic/a", "allow"),
        ("git push *", {"branch": "topic/*"}, "git push origin topic/a main", "deny"),
    ],
)
def test_an_exception_to_a_deny_must_hold_for_certain(world, deny, unless, command, effect):
    policy = {"allow": ["Bash"], "rule": [{"effect": "deny", "command": deny, "unless": unless}]}
    assert world.bash(command, policy=policy).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"), [("zz go", "allow"), ("zz -q drop", "ask"), ("zz $X", "ask"), ("zz drop", "ask")]
)
def test_an_exception_to_an_allow_needs_only_be_possible(world, command, effect):
    policy = {"rule": [{"effect": "allow", "command": "zz *", "unless": {"command": "zz drop *"}}]}
    assert world.bash(command, policy=policy).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [("curl -d x a.test", "allow"), ("curl -d x b.test", "ask"), ("curl -d x a.test > out", "ask")]
    + [("curl -o ../out a.test", "ask"), ("wget -qO- a.test", "ask")],
)
def test_a_command_allowed_for_one_host(world, command, effect):
    policy = {"rule": [{"effect": "allow", "command": "curl *", "host": "a.test"}]}
    assert world.bash(command, policy=policy).effect == effect


def test_rules_for_bash_and_powershell(world):
    engine = world.engine(policy={"allow": ["Bash(a)", "PowerShell(Get-B *)"], "deny": ["Bash(c)"]})
    effects = [engine.resolve("PowerShell", {"command": command}).effect for command in ("a", "get-b x", "C")]
    assert effects == ["ask", "allow", "deny"]
    assert engine.resolve("Monitor", {"command": "a"}).effect == "allow"
    assert engine.resolve("Bash", {"command": "get-b x"}).effect == "ask"


@pytest.mark.parametrize(
    "padding", ["\0", "; ((", "\n'", " #" + "x" * 2_000_000, "; true" * 30_000, "\ud800"], ids=len
)
def test_padding_never_turns_a_deny_into_an_ask(world, padding):
    assert world.bash("zz go" + padding, disallowed_tools=["Bash(zz *)"]).effect == "deny"
