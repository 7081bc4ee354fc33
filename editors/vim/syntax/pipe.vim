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
syntax match pipeBlockKey /\v<%(derived_table|dimension|dimension_group|explore|explore_source|export)\ze\s*:/
syntax match pipeBlockKey /\v<%(filters|function|history_from|join|materialization|measure|parameter)\ze\s*:/
syntax match pipeBlockKey /\v<%(partition|project|query|quicksight|reach|seed|source|target|view|when)\ze\s*:/
syntax match pipeKey /\v<%(action|after|aggregation|alias|allow|allow_approximate_optimization)\ze\s*:/
syntax match pipeKey /\v<%(allow_fill|alpha_sort|always_join|approximate|approximate_threshold|at)\ze\s*:/
syntax match pipeKey /\v<%(batch_size|before|bins|bypass_suggest_restrictions|can_filter)\ze\s*:/
syntax match pipeKey /\v<%(case_sensitive|cluster_keys|complete_periods|compression|connection)\ze\s*:/
syntax match pipeKey /\v<%(convert_tz|data_source_arn|database|datagroup_trigger|datatype)\ze\s*:/
syntax match pipeKey /\v<%(date_column|defer|delimiter|description|dev_filters|digits|dimensions)\ze\s*:/
syntax match pipeKey /\v<%(direction|distribution|distribution_style|drill_fields|early|else|end)\ze\s*:/
syntax match pipeKey /\v<%(escape_formulas|everywhere|extends|extension|field|fields)\ze\s*:/
syntax match pipeKey /\v<%(fields_hidden_by_default|file|file_count|filter|final)\ze\s*:/
syntax match pipeKey /\v<%(fiscal_month_offset|follow|follows|foreign_key|format|frequency|from)\ze\s*:/
syntax match pipeKey /\v<%(full_suggestions|group_item_label|group_label|header|hidden|history|html)\ze\s*:/
syntax match pipeKey /\v<%(include|increment_key|increment_offset|indexes|input_format|interval)\ze\s*:/
syntax match pipeKey /\v<%(interval_trigger|intervals|label|label_from_parameter|late|lifetime|link)\ze\s*:/
syntax match pipeKey /\v<%(list_field|location|lookback|lookup|map_layer|map_layer_name)\ze\s*:/
syntax match pipeKey /\v<%(max_cache_age|max_values|measures|merge_key|misplaced_rows)\ze\s*:/
syntax match pipeKey /\v<%(named_value_format|on|on_change|order_by_field|output_format|owners)\ze\s*:/
syntax match pipeKey /\v<%(partition_keys|percentile|persist_for|persist_with|precision|primary_key)\ze\s*:/
syntax match pipeKey /\v<%(projection|publish_as_db_view|quote|range|relationship|required_joins)\ze\s*:/
syntax match pipeKey /\v<%(retention|schema_version|serde|serde_properties|set|skip_drill_filter)\ze\s*:/
syntax match pipeKey /\v<%(sort|sortkeys|sorts|sql|sql_always_having|sql_always_where)\ze\s*:/
syntax match pipeKey /\v<%(sql_distinct_key|sql_end|sql_loaded_through|sql_on|sql_start)\ze\s*:/
syntax match pipeKey /\v<%(sql_table_name|sql_trigger|sql_trigger_value|sql_where|staging|start)\ze\s*:/
syntax match pipeKey /\v<%(storage|style|suggest_dimension|suggest_explore|suggest_persist_for)\ze\s*:/
syntax match pipeKey /\v<%(suggestable|suggestions|symmetric_aggregates|synonyms|table)\ze\s*:/
syntax match pipeKey /\v<%(table_compression|table_format|table_properties|tags|tiers|timeframes)\ze\s*:/
syntax match pipeKey /\v<%(timezone|tracks|type|value|value_format|value_format_name|values)\ze\s*:/
syntax match pipeKey /\v<%(view_label|view_name|watch|week_start_day|within|workgroup)\ze\s*:/
syntax match pipeChoice /\v<%(avro|bigint|binary|boolean|bzip2|classic|cross|csv|ctas|daily|date)>%([.@-]|\s*:)@!/
syntax match pipeChoice /\v<%(datetime|day|decimal|deflate|double|duration|enum|epoch|fail|float)>%([.@-]|\s*:)@!/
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
