models:
  - name: stg_orders
    description: Orders, in "dollars".
    columns:
      - name: id
        data_tests: [not_null, unique]
  - name: daily_sales
    description: Paid orders by day and channel.
    columns:
      - name: revenue
        description: In dollars.
        data_tests: [not_null]
      - name: channel
        data_tests:
          - accepted_values:
              arguments: {values: [app, web]}
  - name: customers
    columns:
      - name: country
        data_tests:
          - relationships:
              arguments: {to: ref('countries'), field: code}
              config: {severity: warn}
