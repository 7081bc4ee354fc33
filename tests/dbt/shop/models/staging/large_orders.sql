{{ config(materialized='ephemeral') }}
with paid_orders as (select * from {{ ref('paid_orders') }})
select * from paid_orders where amount >= {{ var('large_order') }}
