{{ config(materialized='table', partitioned_by=['channel'], post_hook='select 1') }}
select
  {% for status in ['paid', 'open'] %}
  count_if(status = '{{ status }}') as {{ status }}_orders,
  {% endfor %}
  channel
from {{ ref('stg_orders') }}
group by channel
