" Highlighting for .pipe files, with the SQL inside them. Where two rules match, the later wins.

if exists('b:current_syntax')
  finish
endif

syntax case match
syntax sync fromstart

" A whole word, so that no rule starts in the middle of `orders.date`.
syntax match pipeWord /[^][:space:]:{}[,"#;@]\+/
syntax match pipeNumber /\v-?\d+%(\.\d+)?[^][:space:]:{}[,"#;@]@!/

syntax match pipeSqlFunction /\<\h\w*\ze(/ contained
syntax match pipeSqlNumber /\v<\d+%(\.\d+)?%([eE][-+]?\d+)?>/ contained

" BEGIN keywords, which `UPDATE_EDITORS=1 cargo test --test compiler editors` writes
syntax match pipeBlockKey /\v<%(aggregate_table|audit|case|column|constant|datagroup|derived_column)\ze\s*:/
syntax match pipeBlockKey /\v<%(derived_table|dimension|dimension_group|expect|explore|explore_source)\ze\s*:/
syntax match pipeBlockKey /\v<%(export|filters|function|given|history_from|join|materialization|measure)\ze\s*:/
syntax match pipeBlockKey /\v<%(parameter|partition|project|query|quicksight|reach|seed|source|target)\ze\s*:/
syntax match pipeBlockKey /\v<%(unit_test|view|when)\ze\s*:/
syntax match pipeKey /\v<%(action|after|aggregation|alias|allow|allow_approximate_optimization)\ze\s*:/
syntax match pipeKey /\v<%(allow_fill|alpha_sort|always_join|approximate|approximate_threshold|at)\ze\s*:/
syntax match pipeKey /\v<%(batch_size|before|bins|bypass_suggest_restrictions|can_filter)\ze\s*:/
syntax match pipeKey /\v<%(case_sensitive|cluster_keys|complete_periods|compression|connection)\ze\s*:/
syntax match pipeKey /\v<%(convert_tz|csv|data_source_arn|database|datagroup_trigger|datatype)\ze\s*:/
syntax match pipeKey /\v<%(date_column|defer|delimiter|description|dev_filters|digits|dimensions)\ze\s*:/
syntax match pipeKey /\v<%(direction|distribution|distribution_style|drill_fields|early|else|end)\ze\s*:/
syntax match pipeKey /\v<%(escape_formulas|everywhere|extends|extension|field|fields)\ze\s*:/
syntax match pipeKey /\v<%(fields_hidden_by_default|file|file_count|filter|final)\ze\s*:/
syntax match pipeKey /\v<%(fiscal_month_offset|follow|follows|foreign_key|format|frequency)\ze\s*:/
syntax match pipeKey /\v<%(freshness|from|full_suggestions|group_item_label|group_label|header)\ze\s*:/
syntax match pipeKey /\v<%(hidden|history|html|include|increment_key|increment_offset|indexes)\ze\s*:/
syntax match pipeKey /\v<%(input_format|interval|interval_trigger|intervals|label)\ze\s*:/
syntax match pipeKey /\v<%(label_from_parameter|late|lifetime|link|list_field|location|lookback)\ze\s*:/
syntax match pipeKey /\v<%(lookup|map_layer|map_layer_name|max_cache_age|max_values|measures)\ze\s*:/
syntax match pipeKey /\v<%(merge_key|misplaced_rows|named_value_format|not_null|on|on_change)\ze\s*:/
syntax match pipeKey /\v<%(order_by_field|output_format|owners|partition_keys|percentile)\ze\s*:/
syntax match pipeKey /\v<%(persist_for|persist_with|precision|primary_key|projection)\ze\s*:/
syntax match pipeKey /\v<%(publish_as_db_view|quote|range|references|relationship|required_joins)\ze\s*:/
syntax match pipeKey /\v<%(retention|schema_version|serde|serde_properties|set|severity)\ze\s*:/
syntax match pipeKey /\v<%(skip_drill_filter|sort|sortkeys|sorts|sql|sql_always_having)\ze\s*:/
syntax match pipeKey /\v<%(sql_always_where|sql_distinct_key|sql_end|sql_loaded_through|sql_on)\ze\s*:/
syntax match pipeKey /\v<%(sql_start|sql_table_name|sql_trigger|sql_trigger_value|sql_where|staging)\ze\s*:/
syntax match pipeKey /\v<%(start|storage|style|suggest_dimension|suggest_explore)\ze\s*:/
syntax match pipeKey /\v<%(suggest_persist_for|suggestable|suggestions|symmetric_aggregates)\ze\s*:/
syntax match pipeKey /\v<%(synonyms|table|table_compression|table_format|table_properties|tags)\ze\s*:/
syntax match pipeKey /\v<%(tiers|timeframes|timezone|tracks|type|unique|value|value_format)\ze\s*:/
syntax match pipeKey /\v<%(value_format_name|values|view_label|view_name|watch|week_start_day)\ze\s*:/
syntax match pipeKey /\v<%(within|workgroup)\ze\s*:/
syntax match pipeChoice /\v<%(avro|bigint|binary|boolean|bzip2|classic|cross|csv|ctas|daily|date)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(datetime|day|decimal|deflate|double|duration|enum|epoch|error|fail|float)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(friday|full_outer|full_refresh|gzip|hive|hour|hourly|iceberg|include)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(injected|inner|insert|int|integer|interval|json|keep_history|left_outer)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(lz4|many_to_many|many_to_one|minute|minute15|minute30|monday|month)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(monthly|multiple_files|no|none|one_to_many|one_to_one|orc|parquet)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(quarter|real|refuse|relational|required|saturday|second|single_file)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(smallint|snappy|span|string|sunday|text|thursday|time|timestamp|tinyint)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(tsv|tuesday|varbinary|varchar|warn|wednesday|week|weekly|year|yes)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(yyyymmdd|zlib|zstd)>%([.@-]|\s*:)@!/
syntax match pipeSqlKeyword /\v<%(all|and|any|array|as|asc|at|between|by|case|cast|cross|cube|current|desc)>\c/ contained
syntax match pipeSqlKeyword /\v<%(distinct|else|end|escape|except|exists|false|fetch|filter|first)>\c/ contained
syntax match pipeSqlKeyword /\v<%(following|from|full|group|grouping|having|in|inner|intersect|interval|is)>\c/ contained
syntax match pipeSqlKeyword /\v<%(join|last|lateral|left|like|limit|not|null|nulls|offset|on|or|order)>\c/ contained
syntax match pipeSqlKeyword /\v<%(ordinality|outer|over|partition|preceding|range|recursive|right|rollup)>\c/ contained
syntax match pipeSqlKeyword /\v<%(row|rows|select|sets|then|time|true|try_cast|unbounded|union|unnest)>\c/ contained
syntax match pipeSqlKeyword /\v<%(using|values|when|where|window|with|zone)>\c/ contained
" END keywords

syntax match pipeName /[^][:space:]:{}[,"#;@]\+\ze\s*{/
syntax match pipeComment /#.*/ contains=@Spell
syntax match pipeConstant /@{\w\+}/
syntax match pipeReference /\${[^{}]*}/ contained
syntax match pipeLiquid /{%[^%]*%}/ contained
syntax match pipeEscape /\\./ contained
syntax region pipeString start=/"/ skip=/\\./ end=/"/ contains=pipeEscape,pipeConstant,pipeReference
syntax match pipeName /"\%([^"\\]\|\\.\)*"\ze\s*{/
syntax region pipeList start=/\[/ end=/]/ contains=pipeWord,pipeNumber,pipeChoice,pipeComment,pipeConstant,pipeString

syntax match pipeRawKey /\v<%(html|expression%(_\w*)?)\ze\s*:/ nextgroup=pipeProse skipwhite
syntax region pipeProse matchgroup=pipeDelimiter start=/:/ end=/;;\+/ contained

syntax match pipeRawKey /\v<sql%(_\w*)?\ze\s*:/ nextgroup=pipeSql skipwhite
syntax region pipeSql matchgroup=pipeDelimiter start=/:/ end=/;;\+/ contained contains=@pipeInSql

" A quote that is never closed must not swallow the file, so only a string on one line holds `;;`.
syntax region pipeSqlString start=/'/ end=/'\|\ze;;/ contained contains=pipeConstant,pipeReference
syntax region pipeSqlString start=/'/ end=/'/ oneline contained contains=pipeConstant,pipeReference
syntax match pipeSqlName /"[^"]*"\|\.\h\w*/ contained
" `-- note ;;` ends the SQL, unless more of the note follows.
syntax match pipeSqlComment /\v--.{-}\ze%($|;;+\s*%($|[}#]|\w+:))/ contained contains=@Spell
syntax region pipeSqlComment start=+/\*+ end=+\*/+ contained contains=@Spell
syntax cluster pipeInSql contains=pipeSql[A-Z].*,pipeConstant,pipeReference,pipeLiquid

highlight default link pipeBlockKey Keyword
highlight default link pipeKey Identifier
highlight default link pipeRawKey Identifier
highlight default link pipeName Type
highlight default link pipeChoice Constant
highlight default link pipeNumber Number
highlight default link pipeString String
highlight default link pipeProse String
highlight default link pipeEscape SpecialChar
highlight default link pipeComment Comment
highlight default link pipeDelimiter Delimiter
highlight default link pipeConstant PreProc
highlight default link pipeReference PreProc
highlight default link pipeLiquid PreProc
highlight default link pipeSqlKeyword Statement
highlight default link pipeSqlFunction Function
highlight default link pipeSqlNumber Number
highlight default link pipeSqlString String
highlight default link pipeSqlComment Comment

let b:current_syntax = 'pipe'
