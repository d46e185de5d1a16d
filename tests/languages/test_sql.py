import pytest

from layerperm.analysis.languages.sql import effects

DROPPED = ("finding", "dropped-data")


@pytest.mark.parametrize(
    "code",
    [
        "SELECT count(*), max(a) FROM t WHERE b LIKE '%drop table%' AND c IN (1, 2); select 1.5e3, 0xFF",
        "-- it's a note\nselect 'it''s' /* delete */ from \"update\"",
        "--note\nselect a::numeric(10, 2), b #>> '{c}', d[1] from t where e = $1",
        r"select * from t where a like 'a\_b' escape '\'",
        "with recursive n(i) as (select 1), m(j) as (values (2)) select * from n, m",
        "select extract(year from '2020.01.01'), replace(a, 'b', 'c'), truncate(1.5, 0) from t",
        "select * from a join b on a.path = '/x' where json_extract(c, '$.d') is distinct from 'e.f'",
        "select * from t, json_each(t.a, '$.b')",
        "select relname, pg_catalog.pg_size_pretty(1) from pg_catalog.pg_class",
        "EXPLAIN QUERY PLAN DELETE FROM t",
        "explain (analyze, buffers) select 1",
        "SHOW CREATE TABLE t; USE app; DESCRIBE t",
        "PRAGMA table_info(t); pragma main.user_version; select * from pragma_table_info('t')",
        "BEGIN; select 1; COMMIT;",
        ".tables",
        ".headers on\n.mode column\nselect 1;\n.schema t",
        r"\dt+ public.*",
        "\\x on\nselect 1 \\G",
        "",
    ],
)
def test_harmless(code):
    assert effects(code) == []


@pytest.mark.parametrize(
    "code",
    [
        "drop table t",
        "TRUNCATE t",
        "alter table t drop column a",
        "delete from t",
        "delete from t where 1=1",
        "update t set a = (select b from u where c)",
        "with gone as (delete from t returning *) select * from gone where a",
        "explain analyze delete from t",
        "select 1\ngo\ndrop table t",
        r"select '\'; drop table t; --'",
        r"select '\''; drop table t; --'",
        r"select E'\'', '\'; drop table t; --'",
        "select $$'$$; drop table t; --'",
        "select 1 # '\n; drop table t; -- '",
        "select ['], 1; drop table t; --']",
        "select 1 /* /* */ ' */; drop table t; --'",
        "select 1 --1; drop table t",
    ],
)
def test_dropped_data(code):
    assert DROPPED in effects(code)


@pytest.mark.parametrize(
    "code",
    [
        "insert into t(a) values (1) on conflict (a) do update set a = 2",
        "update t set a = 1 where b = 2",
        "delete from t where a = 1",
        "create table t(a int references u(b) on delete cascade)",
        "select * into u from t",
        "pragma journal_mode = off",
        "pragma user_version(3)",
        "explain pragma user_version = 3",
        "pragma optimize",
    ],
)
def test_other_changes(code):
    assert [role for role, _ in effects(code)] == ["changes"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (".shell echo hi", ("shell", "echo hi")),
        ("select 1;\n\\! echo hi", ("shell", "echo hi")),
        (".once |cat -n", ("shell", "cat -n")),
        ("copy t to program 'cat'", ("shell", "cat")),
        (".output out.txt", ("write", "out.txt")),
        ("\\copy t to 'out.csv'", ("write", "out.csv")),
        ("attach database 'b.db' as b", ("write", "b.db")),
        ("vacuum into 'b.db'", ("write", "b.db")),
        ("select 1 into outfile 'out'", ("write", "out")),
        ("select writefile('out', 'a')", ("write", "out")),
        (".read in.sql", ("read", "in.sql")),
        ("select readfile('in')", ("read", "in")),
        ("select * from t, 'in.csv'", ("read", "in.csv")),
        ("from 'https://example.com/a.csv'", ("url", "https://example.com/a.csv")),
    ],
)
def test_files_and_commands(code, expected):
    assert expected in effects(code)


@pytest.mark.parametrize(
    "code",
    [
        "select load_extension('a')",
        "select \"writefile\"/**/('a', 'b')",
        "select other.count(1)",
        "select * from t, dblink('a', 'b') as (c int)",
        "select ('a'::text).pg_read_file",
        "select * from fsdir where path = '.'",
        "select * from private.json",
        "select 1 /*! , sleep(1) */",
        "select 1into outfile 'a'",
        "select $abs('); drop table t; --')",
        "select 1 -- a\r; drop table t",
        "select 'open",
        "call anything()",
        ".sh echo hi",
        "\\dt `echo hi`",
        "select 1 \\gexec",
        "\\d x\nselect 1 x set global a = 1",
    ],
)
def test_opaque(code):
    assert "opaque" in dict(effects(code))
