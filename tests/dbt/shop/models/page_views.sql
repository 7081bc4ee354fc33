{{ config(
  materialized='incremental', incremental_strategy='microbatch', partitioned_by=['day'],
  event_time='day', batch_size='day', begin='2024-01-01'
) }}
select page, count(*) as clicks, date(clicked_at) as day from {{ ref('stg_clicks') }} group by 1, 3
