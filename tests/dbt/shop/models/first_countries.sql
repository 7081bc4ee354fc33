{{ config(materialized='table', format='orc') }}
select id, min_by(country, changed_at) as country from {{ source('raw', 'customer_changes') }} group by 1
