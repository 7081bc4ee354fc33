name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

vars:
  large_order: 20

models:
  shop:
    marts:
      +schema: marts
      +tags: [marts]
