shop:
  target: rig
  outputs:
    rig:
      type: athena
      database: awsdatacatalog
      schema: "{{ env_var('SHOP_DATABASE') }}"
      region_name: us-east-1
      s3_staging_dir: s3://rig-results/
      s3_data_dir: "{{ env_var('SHOP_BUCKET') }}/dbt/"
      s3_data_naming: schema_table_unique
      poll_interval: 0.1
      num_retries: 1
      threads: 2
