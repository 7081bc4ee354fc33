name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

vars:
  large_order: 20

models:
  shop:
    # Trino leaves an Iceberg table's folder out of Glue, so dbt could not delete its files itself.
    +native_drop: true
    marts:
      +schema: marts
      +tags: [marts]
