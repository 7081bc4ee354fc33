{{ config(materialized='incremental', incremental_strategy='append') }}
select id, amount, created_at from {{ ref('stg_orders') }}
{% if is_incremental() %}
where created_at > (select max(created_at) from {{ this }})
{% endif %}
