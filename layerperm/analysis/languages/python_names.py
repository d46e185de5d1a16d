"""The names that a read-only Python script may use.

Nothing here may lead to a module, a frame, a file that the script did not open by a literal name, or an
attribute chosen by a string. `ATTRIBUTES` holds for every value, since types are not known.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# SyntaxError is missing on purpose: raising one prints a line of any file that it names.
BUILTINS = _words(
    """abs all any ascii bin bool bytearray bytes callable chr complex dict dir divmod enumerate exit filter
    float format frozenset hasattr hash hex id input int isinstance iter len license list map max min next
    object oct ord pow print quit range repr reversed round set slice sorted str sum tuple zip __name__
    Exception BaseException ArithmeticError AssertionError AttributeError BrokenPipeError EOFError
    FileNotFoundError ImportError IndexError IOError KeyError KeyboardInterrupt LookupError
    ModuleNotFoundError NameError OSError OverflowError PermissionError RuntimeError StopIteration SystemExit
    TypeError UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError ZeroDivisionError"""
)

#: For each module, the members that are harmless however they are used.
MEMBERS = {
    "ast": "literal_eval dump",
    "base64": "b64decode b64encode urlsafe_b64decode urlsafe_b64encode b32decode b32encode",
    "binascii": "hexlify unhexlify crc32",
    "collections": "Counter OrderedDict defaultdict deque",
    "copy": "copy deepcopy",
    "csv": "reader writer DictReader DictWriter field_size_limit QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE",
    "datetime": "date datetime time timedelta timezone UTC",
    "decimal": "Decimal",
    "difflib": "unified_diff ndiff get_close_matches",
    "fnmatch": "fnmatch fnmatchcase filter",
    "fractions": "Fraction",
    "functools": "reduce cmp_to_key",
    "hashlib": "md5 sha1 sha256 sha512 blake2b",
    "heapq": "nlargest nsmallest",
    "html": "escape unescape",
    "io": "StringIO BytesIO",
    "itertools": """accumulate chain combinations count cycle dropwhile groupby islice pairwise permutations
        product repeat takewhile zip_longest""",
    "json": "load loads dump dumps JSONDecoder JSONDecodeError",
    "json.decoder": "JSONDecodeError",
    "math": """ceil floor trunc sqrt exp log log2 log10 pow fabs fsum prod gcd comb factorial hypot sin cos
        tan atan atan2 degrees radians isnan isinf isfinite isclose pi e inf nan""",
    "operator": "itemgetter",
    "os": "sep linesep getcwd cpu_count",
    "os.path": "basename dirname join split splitext normpath relpath abspath isabs commonpath sep",
    "pathlib": "",
    "platform": "python_version python_implementation system machine release",
    "pprint": "pprint pformat pp",
    "random": "random randint randrange choice choices sample shuffle uniform seed",
    "re": """compile search match fullmatch findall finditer split sub subn escape error A I M S X ASCII
        IGNORECASE MULTILINE DOTALL VERBOSE UNICODE""",
    "secrets": "token_hex token_urlsafe token_bytes",
    "shlex": "split quote join",
    "statistics": "mean fmean median mode stdev pstdev variance quantiles",
    "string": "ascii_letters ascii_lowercase ascii_uppercase digits hexdigits printable punctuation",
    "struct": "pack unpack unpack_from calcsize",
    "sys": "stdin stdout stderr argv exit version version_info platform executable prefix maxsize",
    "textwrap": "dedent indent fill wrap shorten",
    "time": "time strftime strptime gmtime localtime ctime mktime sleep monotonic perf_counter",
    "tomllib": "load loads TOMLDecodeError",
    "unicodedata": "name normalize category east_asian_width",
    "urllib": "",
    "urllib.parse": "quote quote_plus unquote unquote_plus urlencode urljoin urlparse urlsplit parse_qs",
    "uuid": "UUID uuid4",
    "yaml": "safe_load safe_load_all safe_dump dump YAMLError __version__",
}

ATTRIBUTES = _words(
    """capitalize casefold center count decode encode endswith expandtabs find fromhex hex index isalnum
    isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join
    ljust lower lstrip maketrans partition removeprefix removesuffix replace rfind rindex rjust rpartition
    rsplit rstrip split splitlines startswith strip swapcase title translate upper zfill
    append appendleft clear copy extend insert pop popleft remove reverse sort
    fromkeys get items keys popitem setdefault update values most_common elements total from_iterable
    add difference discard intersection isdisjoint issubset issuperset symmetric_difference union
    bit_length from_bytes to_bytes is_integer
    buffer close flush getvalue isatty name read readline readlines seek tell write writelines
    end findall finditer fullmatch group groupdict groups lastgroup match pattern search span start sub subn
    raw_decode fieldnames writeheader writerow writerows digest hexdigest
    astimezone date day days fromisoformat fromtimestamp hour isoformat microsecond minute month now second
    seconds strftime strptime time timestamp today total_seconds tzinfo utc utcfromtimestamp utcnow
    weekday year
    fragment hostname netloc path port query scheme major minor micro
    args colno lineno msg pos __name__"""
)
