{{ config(materialized='table', table_type='iceberg', alias='vips') }}
with customers as (select id, name from {{ ref('customers') }})
select name, count(*) as orders
from {{ ref('large_orders') }} as o join customers on customers.id = o.customer_id
group by 1
