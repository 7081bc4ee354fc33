{{ config(materialized='incremental', incremental_strategy='merge', table_type='iceberg', unique_key='id') }}
with ranked as (
  select *, row_number() over (partition by id order by changed_at desc) as n
  from {{ source('raw', 'customer_changes') }}
  {% if is_incremental() %}
  where changed_at > (select max(changed_at) from {{ this }})
  {% endif %}
)
select id, name, country, cast(changed_at as timestamp(6)) as changed_at from ranked where n = 1
