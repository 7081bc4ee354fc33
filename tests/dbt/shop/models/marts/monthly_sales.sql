{{ config(materialized='incremental', incremental_strategy='merge', table_type='iceberg', unique_key='month') }}
select date_trunc('month', day) as month, sum(revenue) as revenue
from {{ ref('daily_sales') }}
{% if is_incremental() %}
where day >= (select max(month) from {{ this }})
{% endif %}
group by 1
