{{ config(materialized='incremental', partitioned_by=['channel', 'day'], tags=['hourly']) }}
select sum(amount) as revenue, count(*) as orders, channel, date(created_at) as day
from {{ ref('paid_orders') }}
where customer_id <> 0 -- the shop's own test orders
{% if is_incremental() %}
  and created_at >= (select max(day) - interval '2' day from {{ this }})
{% endif %}
group by 3, 4
