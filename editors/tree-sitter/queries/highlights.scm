(comment) @comment

[(string) (prose)] @string
(escape) @string.escape

[(sql_key) (prose_key)] @property
(block name: [(word) (quoted_name)] @type)

((word) @number
  (#match? @number "^-?[0-9]+([.][0-9]+)?$"))

[(constant) (reference)] @variable.parameter
(liquid) @keyword.directive

["{" "}" "[" "]"] @punctuation.bracket
[":" "," (terminator)] @punctuation.delimiter

; BEGIN keywords, which `UPDATE_EDITORS=1 cargo test --test compiler editors` writes
((key) @keyword
  (#any-of? @keyword
    "aggregate_table" "audit" "case" "column" "constant" "datagroup"
    "derived_column" "derived_table" "dimension" "dimension_group" "expect"
    "explore" "explore_source" "export" "filters" "function" "given"
    "history_from" "join" "materialization" "measure" "parameter"
    "partition" "project" "query" "quicksight" "reach" "seed" "source"
    "target" "unit_test" "view" "when"))
((key) @property
  (#any-of? @property
    "action" "after" "aggregation" "alias" "allow"
    "allow_approximate_optimization" "allow_fill" "alpha_sort" "always_join"
    "approximate" "approximate_threshold" "at" "batch_size" "before" "bins"
    "bypass_suggest_restrictions" "can_filter" "case_sensitive"
    "cluster_keys" "complete_periods" "compression" "connection"
    "convert_tz" "csv" "data_source_arn" "database" "datagroup_trigger"
    "datatype" "date_column" "defer" "delimiter" "description" "dev_filters"
    "digits" "dimensions" "direction" "distribution" "distribution_style"
    "drill_fields" "early" "else" "end" "escape_formulas" "everywhere"
    "extends" "extension" "field" "fields" "fields_hidden_by_default" "file"
    "file_count" "filter" "final" "fiscal_month_offset" "follow" "follows"
    "foreign_key" "format" "frequency" "freshness" "from" "full_suggestions"
    "group_item_label" "group_label" "header" "hidden" "history" "html"
    "include" "increment_key" "increment_offset" "indexes" "input_format"
    "interval" "interval_trigger" "intervals" "label" "label_from_parameter"
    "late" "lifetime" "link" "list_field" "location" "lookback" "lookup"
    "map_layer" "map_layer_name" "max_cache_age" "max_values" "measures"
    "merge_key" "misplaced_rows" "named_value_format" "not_null" "on"
    "on_change" "order_by_field" "output_format" "owners" "partition_keys"
    "percentile" "persist_for" "persist_with" "precision" "primary_key"
    "projection" "publish_as_db_view" "quote" "range" "references"
    "relationship" "required_joins" "retention" "schema_version" "serde"
    "serde_properties" "set" "severity" "skip_drill_filter" "sort"
    "sortkeys" "sorts" "sql" "sql_always_having" "sql_always_where"
    "sql_distinct_key" "sql_end" "sql_loaded_through" "sql_on" "sql_start"
    "sql_table_name" "sql_trigger" "sql_trigger_value" "sql_where" "staging"
    "start" "storage" "style" "suggest_dimension" "suggest_explore"
    "suggest_persist_for" "suggestable" "suggestions" "symmetric_aggregates"
    "synonyms" "table" "table_compression" "table_format" "table_properties"
    "tags" "tiers" "timeframes" "timezone" "tracks" "type" "unique" "value"
    "value_format" "value_format_name" "values" "view_label" "view_name"
    "watch" "week_start_day" "within" "workgroup"))
([(entry value: (word) @constant.builtin)
  (list (word) @constant.builtin)
  (pair value: (word) @constant.builtin)]
  (#any-of? @constant.builtin
    "avro" "bigint" "binary" "boolean" "bzip2" "classic" "cross" "csv"
    "ctas" "daily" "date" "datetime" "day" "decimal" "deflate" "double"
    "duration" "enum" "epoch" "error" "fail" "float" "friday" "full_outer"
    "full_refresh" "gzip" "hive" "hour" "hourly" "iceberg" "include"
    "injected" "inner" "insert" "int" "integer" "interval" "json"
    "keep_history" "left_outer" "lz4" "many_to_many" "many_to_one" "minute"
    "minute15" "minute30" "monday" "month" "monthly" "multiple_files" "no"
    "none" "one_to_many" "one_to_one" "orc" "parquet" "quarter" "real"
    "refuse" "relational" "required" "saturday" "second" "single_file"
    "smallint" "snappy" "span" "string" "sunday" "text" "thursday" "time"
    "timestamp" "tinyint" "tsv" "tuesday" "varbinary" "varchar" "warn"
    "wednesday" "week" "weekly" "year" "yes" "yyyymmdd" "zlib" "zstd"))
; END keywords
