{{ config(materialized='incremental', partitioned_by=['day']) }}
select c.country, sum(o.amount) as revenue, date(o.created_at) as day
from {{ ref('paid_orders') }} as o
join {{ ref('first_countries') }} as c on c.id = o.customer_id
{% if is_incremental() %}
where o.created_at >= (select max(day) - interval '2' day from {{ this }})
{% endif %}
group by 1, 3
