{% snapshot customer_versions %}
{{ config(unique_key='id', strategy='check', check_cols=['country'], table_type='iceberg') }}
select id, country from {{ ref('customers') }}
{% endsnapshot %}
