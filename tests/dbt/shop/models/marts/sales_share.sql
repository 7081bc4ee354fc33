{{ config(materialized='incremental', partitioned_by=['day']) }}
select channel, revenue / sum(revenue) over () as share, day from {{ ref('daily_sales') }}
