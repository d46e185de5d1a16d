import pytest

from layerperm.analysis.languages.awk import effects


@pytest.mark.parametrize(
    "program",
    [
        "{print $2}",
        "$1 > 5",
        "$1 > 5 {print $2} NR>=3 || /a|b/",
        "{print ($1 > 5), a[$1 > 2]}",
        "{print $1\nif ($2 > 1) n++}",
        '{print "a > b | system(c)"} # > out',
        "{x = $1 / 2; if (x > 1) print x / 3}",
        "/[^/]*>$/ {print}",
        r"/[][]|\/>/",
        "{if ($1) /a>b/; print $1FS$2}",
        "length > 80",
        '{print "oops" > "/dev/stderr"}',
        "/a/ {getline; print} {getline line; if (n < 3) print line}",
        "FILENAME == ARGV[1] {seen[$0]; next}",
    ],
)
def test_harmless(program):
    assert effects(program) == []


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ('{print > "out"}', ("write", "out")),
        ('{printf("%s", $1) >> ("out")}', ("write", "out")),
        ('{print 1,\n2 > "out"}', ("write", "out")),
        ('{print 1 ?\n2 :\n3 > "out"}', ("write", "out")),
        ('{ # note\\\nprint > "out"}', ("write", "out")),
        ('{x = 4 / 2; print > "out"; y = 4 / 2}', ("write", "out")),
        ('/"/ {print > "out"} /"/', ("write", "out")),
        ('BEGIN {while ((getline a[n++] < "in") > 0) print}', ("read", "in")),
        ('{print | "sort -n"}', ("shell", "sort -n")),
        ('{print |& "cat"}', ("shell", "cat")),
        ('BEGIN {"date" | getline now}', ("shell", "date")),
        (r'{print 1system("echo \"a\"")}', ("shell", 'echo "a"')),
        ('{print ENVIRON["HOME"]}', ("variable", "HOME")),
        ('{print ENVIRON["HO" "ME"]}', ("variable", "*")),
        ("END {for (k in ENVIRON) print k}", ("variable", "*")),
    ],
)
def test_effects(program, expected):
    assert effects(program) == [expected]


@pytest.mark.parametrize(
    "program",
    [
        "{print > $1}",
        '{print > "a" ".txt"}',
        r'{print > "\057etc"}',
        "{getline < $1}",
        '{system("echo " $1)}',
        '{"echo " "a" | getline}',
        'BEGIN {ARGV[1] = "other"}',
        'BEGIN {x = ARGV[1] = "other"}',
        'BEGIN {split("other", ARGV)}',
        "BEGIN {ARGC++}",
        '@include "other"',
        '{f = "sys" "tem"; @f("date")}',
        'BEGIN {SYMTAB["AR" "GC"] = 3}',
        'BEGIN {getline < "/inet/tcp/0/example.com/80"}',
        'BEGIN {ENVIRON["PATH"] = "."; system("ls")}',
        '{x++ /"/; system("date"); y = /"/}',
        '{print length /"/; system("date"); y = /"/}',
        '{print 0x1fsystem("date")}',
        '{print "open > 1}',
    ],
)
def test_opaque(program):
    assert "opaque" in dict(effects(program))
