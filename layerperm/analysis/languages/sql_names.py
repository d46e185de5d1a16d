"""The words of SQL and of its clients that analysis knows."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.upper().split())


QUERIES = _words("select with values table from show describe desc summarize pivot unpivot (")
TRANSACTION_WORDS = _words("begin start commit end rollback transaction work read only deferred ;")
CHANGES = _words(
    """insert update delete replace merge upsert create alter drop truncate rename grant revoke comment
    vacuum analyze reindex refresh cluster optimize repair lock unlock set reset flush kill shutdown attach
    detach copy checkpoint savepoint release discard notify begin"""
)
#: These count in the middle of a query too: some clients need no semicolon between statements.
NEVER_IN_A_QUERY = _words(
    """insert update delete create alter drop truncate grant revoke deny into exec execute attach vacuum
    reindex pragma shutdown kill dbcc reconfigure backup restore writetext updatetext nextval"""
)
#: Tables that read files, even without parentheses.
FILE_TABLES = _words("fsdir zipfile")
FILE_READERS = _words(
    """readfile load_file pg_read_file pg_read_binary_file lo_import read_csv read_csv_auto read_json
    read_json_auto read_ndjson read_parquet read_text read_blob"""
)
#: DuckDB reads `FROM name.csv` as a file.
FILE_ENDINGS = _words("csv tsv json jsonl ndjson parquet xlsx gz zst db duckdb")
AFTER_TABLES = _words("select where group order having limit window qualify set returning values")

#: Keywords and types that may stand before a parenthesis.
NOT_CALLS = _words(
    """select from where and or not in exists on using join as by having when then else case between like
    ilike is all any some distinct union intersect except values over filter group limit offset lateral
    materialized array row rollup cube sets against index key unique check default set conflict explain
    decimal numeric varchar char character varying float timestamp timestamptz interval zone top qualify
    exclude describe summarize"""
)
PURE_FUNCTIONS = _words(
    """count sum total avg min max median mode stddev stddev_pop stddev_samp variance var_pop var_samp corr
    group_concat string_agg array_agg list bool_and bool_or every bit_and bit_or any_value arg_min arg_max
    percentile_cont percentile_disc quantile quantile_cont approx_count_distinct count_if grouping
    row_number rank dense_rank percent_rank cume_dist ntile lag lead first last first_value last_value
    nth_value
    cast try_cast convert coalesce ifnull isnull nullif nvl if iif greatest least typeof likely unlikely
    abs round ceil ceiling floor trunc truncate sign mod div pow power sqrt exp ln log log2 log10 pi sin cos
    tan asin acos atan atan2 degrees radians random rand width_bucket
    length len char_length character_length octet_length bit_length lower upper lcase ucase initcap trim
    ltrim rtrim btrim substr substring substring_index left right mid instr locate position strpos replace
    overlay translate concat concat_ws lpad rpad repeat reverse split_part starts_with ends_with contains
    printf format quote quote_ident quote_literal hex unhex to_hex chr ascii unicode encode decode md5 sha1
    sha2 sha256 glob regexp regexp_replace regexp_match regexp_matches regexp_like regexp_substr
    regexp_extract regexp_split_to_array regexp_split_to_table find_in_set field zeroblob randomblob
    convert_from to_base64 from_base64 uuid gen_random_uuid
    date time datetime julianday unixepoch strftime strptime timediff now curdate curtime current_timestamp
    current_date clock_timestamp utc_timestamp age extract date_part date_trunc date_bin date_add date_sub
    date_diff datediff date_format timestampdiff unix_timestamp from_unixtime str_to_date to_char to_date
    to_number to_timestamp make_date make_interval timezone year month week day hour minute second dayofweek
    epoch epoch_ms
    json jsonb json_extract json_extract_string json_each json_tree json_type json_valid json_quote
    json_array json_object json_array_length json_group_array json_group_object json_set json_insert
    json_replace json_remove json_patch json_pretty json_keys json_length json_contains json_unquote
    json_value json_agg json_arrayagg json_objectagg json_object_agg json_object_keys json_build_object
    json_build_array json_array_elements json_array_elements_text json_each_text json_typeof
    json_extract_path json_extract_path_text jsonb_agg jsonb_object_agg jsonb_object_keys jsonb_build_object
    jsonb_build_array jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_each
    jsonb_each_text jsonb_typeof jsonb_pretty jsonb_set jsonb_extract_path jsonb_extract_path_text
    jsonb_path_query jsonb_path_exists to_json to_jsonb row_to_json
    unnest generate_series range array_length array_to_string array_position string_to_array cardinality
    match snippet highlight bm25 to_tsvector to_tsquery plainto_tsquery ts_rank
    version sqlite_version changes total_changes last_insert_rowid database schema user current_user
    current_database current_schema current_setting to_regclass format_type obj_description col_description
    has_table_privilege has_schema_privilege pg_typeof pg_size_pretty pg_database_size pg_relation_size
    pg_total_relation_size pg_table_size pg_indexes_size pg_column_size pg_get_indexdef pg_get_viewdef
    pg_get_constraintdef pg_get_functiondef pg_get_triggerdef pg_get_expr pg_get_userbyid
    pg_table_is_visible pg_backend_pid pg_blocking_pids pg_is_in_recovery pg_postmaster_start_time"""
)

#: These only describe, whatever their argument.
DESCRIBING_PRAGMAS = _words(
    """table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
    integrity_check quick_check database_list collation_list function_list module_list pragma_list
    compile_options page_count freelist_count data_version show_tables database_size storage_info version"""
)
#: These show a setting, and change it when given an argument.
SETTING_PRAGMAS = _words(
    """journal_mode user_version schema_version application_id page_size cache_size encoding foreign_keys
    synchronous auto_vacuum busy_timeout locking_mode max_page_count mmap_size temp_store wal_autocheckpoint
    query_only journal_size_limit recursive_triggers secure_delete"""
)
#: These tune one connection and leave nothing behind.
CONNECTION_PRAGMAS = _words("busy_timeout foreign_keys query_only cache_size")

QUIET_DOT_COMMANDS = _words(
    """.tables .table .schema .fullschema .indexes .indices .databases .dbinfo .dump .show .help .version
    .mode .header .headers .width .separator .nullvalue .print .echo .timer .timeout .stats .eqp .explain
    .changes .bail .quit .exit .maxrows .maxwidth"""
)
