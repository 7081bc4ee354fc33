sources:
  - name: raw
    schema: "{{ env_var('SHOP_DATABASE') }}_raw"
    tables:
      - name: orders
        description: One row an order.
        columns:
          - name: id
            description: The shop's own number.
            data_tests: [unique]
      - name: customer_changes
      - name: clicks
        config:
          event_time: clicked_at
