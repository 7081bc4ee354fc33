-- Each run adds a day, which no query of today's rows could give again.
{{ config(materialized='incremental', partitioned_by=['day']) }}
select count(*) as open_orders, current_date as day from {{ ref('stg_orders') }} where status = 'open'
